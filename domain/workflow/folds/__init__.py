"""What each event does to a workflow's state."""
