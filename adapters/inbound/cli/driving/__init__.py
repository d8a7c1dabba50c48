"""`waypost run PLAYBOOK`, and how a person follows it."""
