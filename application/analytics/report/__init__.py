"""What a report says. `adapters/outbound/report` draws it."""
