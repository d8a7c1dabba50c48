"""The agents that `waypost run` drives: as commands, or over the Agent Client Protocol."""
