"""Running outside programs so that none outlives its limit or the server."""
