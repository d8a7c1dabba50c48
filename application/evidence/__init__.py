"""Tying evidence to a version of the code."""
