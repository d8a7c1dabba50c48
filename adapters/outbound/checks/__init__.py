"""Running a step's check in the project's folder."""
