"""The MCP server over streamable HTTP. It keeps no session, so any replica can serve any call."""
