"""Statistics put into words."""
