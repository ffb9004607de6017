"""Whether one program equals or refines another, and why. docs/prove.md is the manual."""
