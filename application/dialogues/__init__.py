"""Use cases for dialogues."""
