"""Readers for other programs' records of what agents did."""
