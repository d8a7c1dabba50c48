"""Use cases for routines."""
