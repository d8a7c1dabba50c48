"""Folds over the core events. They serve every kind of run and never ask which it is."""
