"""Driving agents through a playbook."""
