"""Archon's workflows."""
