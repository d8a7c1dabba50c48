"""Definitions that ship with waypost, for `init` and `demo`."""
