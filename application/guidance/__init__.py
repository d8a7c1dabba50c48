"""Use cases for catalogs: guided runs, the engine's loop, and imported history."""
