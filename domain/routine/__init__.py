"""The Routine aggregate: commands to an outside program, each one verified."""
