"""Where each run stands, and what happened in it."""
