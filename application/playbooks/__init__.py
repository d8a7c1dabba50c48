"""Use cases for playbooks."""
