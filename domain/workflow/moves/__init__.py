"""The commands of agents, people and runners, each turned into calls to the rules in `flow/`."""
