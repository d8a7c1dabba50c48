"""What bots and playbooks share: running a step's check, and explaining a wait."""
