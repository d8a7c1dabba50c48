"""The parts of the routine reader, and the writer of saved routines."""
