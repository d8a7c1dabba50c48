"""Agent SOPs, skills that hold a process, and task lists."""
