"""History from elsewhere: importing it, scoring the priors on it, and learning a catalog."""
