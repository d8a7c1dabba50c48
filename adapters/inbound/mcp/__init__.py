"""The MCP server. It translates calls and replies, and holds no rules."""
