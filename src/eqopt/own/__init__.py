"""What users bring: ops and rules in Python files, in PDL, and in installed packages."""
