"""The Python engine, which runs a model through a catalog."""
