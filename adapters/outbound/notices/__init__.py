"""Sending notices through Apprise."""
