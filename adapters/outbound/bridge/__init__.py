"""The file bridge to a routine's program."""
