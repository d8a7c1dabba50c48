"""Coding agents as MCP clients: their config files, their hooks, and probing them."""
