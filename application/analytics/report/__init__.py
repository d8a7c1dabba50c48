"""The contents of a report. `adapters/outbound/report` renders them."""
