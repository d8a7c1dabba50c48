"""Telling people when a run waits, fails or finishes."""
