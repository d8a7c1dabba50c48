"""The rules by which a run moves on: whose turn it is, and what follows an ending."""
