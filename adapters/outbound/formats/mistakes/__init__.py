"""Finding mistakes in a parsed workflow, whichever reader built it."""
