"""Spec Kit's workflows."""
