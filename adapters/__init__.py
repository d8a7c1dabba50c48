"""Everything that touches the world: stores, files, MCP and the terminal."""
