"""Stores: the log, the saved projections and the erasure keys, in one SQL database."""
