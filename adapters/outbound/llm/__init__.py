"""The providers through which the engine reaches a model."""
