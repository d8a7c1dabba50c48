"""Use cases for bots."""
