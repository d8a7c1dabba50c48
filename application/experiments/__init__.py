"""Randomised trials of an edit to a playbook."""
