"""What waypost drives: stores, files, models and other programs."""
