"""The parts of the bot reader, and the files in which a bot keeps its state."""
