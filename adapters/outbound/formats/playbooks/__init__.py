"""The parts of the playbook reader, and the published JSON Schema."""
