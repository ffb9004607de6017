"""From a module to terms, and back."""
