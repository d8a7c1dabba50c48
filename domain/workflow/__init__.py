"""The Workflow aggregate: steps in a written order. It runs both bots and playbooks."""
