"""The parts of the dialogue reader: Soni's syntax, and its translation into a `Script`."""
