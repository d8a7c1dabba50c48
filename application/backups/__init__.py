"""Copying a store, and adding a copy's events to one."""
