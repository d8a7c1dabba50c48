"""The hook that a coding agent runs on each of its events."""
