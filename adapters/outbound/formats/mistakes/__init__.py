"""The mistakes that a workflow's parsed form shows, whichever reader built it."""
