"""Terms, the rule language, saturation and extraction. Knows no op by name."""
