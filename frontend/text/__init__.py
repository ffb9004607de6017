"""From bytes to a module, and back."""
