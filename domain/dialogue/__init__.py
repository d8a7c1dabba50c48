"""The Dialogue aggregate: one conversation, moving through a stack of flows."""
