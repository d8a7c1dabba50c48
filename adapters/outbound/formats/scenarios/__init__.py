"""Files of scenarios, which `waypost test` plays."""
