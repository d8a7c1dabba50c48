"""A person's answers at gates."""
