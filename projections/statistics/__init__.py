"""What is counted for each definition, and the arithmetic on those counts."""
