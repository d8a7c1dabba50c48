"""What a coding agent's hooks record and are told."""
