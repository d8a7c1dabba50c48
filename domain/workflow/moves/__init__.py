"""What agents, people and runners can do to a run, each turned into steps of the flow."""
