"""Drawing a report as HTML."""
