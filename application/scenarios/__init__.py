"""Playing a playbook through as its author scripts it, with no agent, command or store."""
