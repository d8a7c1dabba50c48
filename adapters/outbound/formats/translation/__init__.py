"""What the translators share, as they write another tool's workflow as a playbook."""
