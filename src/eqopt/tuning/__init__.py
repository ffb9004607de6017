"""Choosing between programs by compiling and timing them. docs/tuning.md is the manual."""
