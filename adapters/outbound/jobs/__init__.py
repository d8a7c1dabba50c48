"""Carrying out checks and `run` commands in the project's folder."""
