"""The parts of a Rasa CALM project."""
