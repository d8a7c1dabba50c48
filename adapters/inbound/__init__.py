"""What drives waypost: the command line, MCP, HTTP, hooks and the Python engine."""
