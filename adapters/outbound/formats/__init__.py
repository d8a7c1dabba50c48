"""Finding and reading definition files."""
