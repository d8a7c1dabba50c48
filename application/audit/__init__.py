"""Proving that the log is intact and that each run kept to its rules."""
