"""`waypost chat`: a terminal, and fuzzy matching in the place of a model."""
