"""Running a playbook against its author's scenarios, with no agent, command or store."""
