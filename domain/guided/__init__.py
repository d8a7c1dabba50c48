"""The GuidedRun aggregate: no fixed order. The agent names each step and is told what is usual."""
