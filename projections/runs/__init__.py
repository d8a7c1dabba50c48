"""The current state of each run, and what happened in it."""
