"""A small simulated game that speaks the bridge's protocol, for tests, the demo and dry runs."""
