"""What bots and playbooks share: checks and commands, timers, leases, and explaining a wait."""
