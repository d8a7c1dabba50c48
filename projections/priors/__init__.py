"""The model of the next step."""
