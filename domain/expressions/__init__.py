"""Expressions, templates and schemas: the data that flows through a playbook."""
