"""What all kinds of run share: the vocabulary, the core events, and errors."""
