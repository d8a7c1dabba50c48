"""Learning from the log: statistics, priors, findings, the report, the export and `diff`."""
