"""All code that does I/O: stores, files, MCP and the terminal."""
