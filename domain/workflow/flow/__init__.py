"""The rules that advance a run: which step starts next, and what follows when one ends."""
