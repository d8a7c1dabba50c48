"""Storing events, loading runs, and keeping projections up to date with the log."""
