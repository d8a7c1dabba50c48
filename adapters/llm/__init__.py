"""The Python engine, and the providers through which it reaches a model."""
