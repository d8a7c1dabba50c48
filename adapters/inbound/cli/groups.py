"""Every command, under the task that it serves, with its line in `waypost --help`."""

GROUPS = {
    "Get started": {
        "demo": "Watch a scripted agent work in a temporary project.",
        "init": "Set up a project and connect your agents to it.",
        "doctor": "Check the setup, and say how to fix what is wrong.",
    },
    "Write a process": {
        "new": "Write a commented playbook to start from.",
        "check": "Report the mistakes in your definitions.",
        "test": "Run a playbook's scenarios.",
        "graph": "Print a definition as a Mermaid flowchart.",
        "diff": "Show which past runs an edit would have changed.",
        "convert": "Print another tool's process as a playbook.",
        "chat": "Try a dialogue in the terminal.",
        "simulate": "Start a small simulated game to try routines on.",
    },
    "Run it": {
        "serve": "Serve the project's definitions to agents over MCP.",
        "run": "Drive a playbook, a routine or a catalog to its end.",
        "hook": "Handle one hook event from a coding agent.",
        "token": "Add, list and revoke the tokens of `serve --http`.",
    },
    "Answer and steer": {
        "ui": "Open the web console.",
        "approve": "Approve a step that is waiting at a gate.",
        "reject": "Reject a step that is waiting at a gate, and say why.",
        "answer": "Answer a question that a run is waiting on.",
        "retry": "Reopen a failed run at the step that failed.",
        "finish": "End a run, or record its outcome.",
    },
    "Look at runs": {
        "runs": "List runs, the latest first.",
        "log": "Print the events of one run, or of all runs.",
        "replay": "Show a run as it stood at any version or time.",
        "report": "Write an HTML report on the project's runs.",
    },
    "Prove the work": {
        "attest": "Write a finished run's attestation, to commit with the code.",
        "check-commit": "Check that a successful run attests to a commit's files.",
    },
    "Learn from runs": {
        "stats": "Show adherence, skips, time and cost for each step.",
        "priors": "Show which step usually comes next.",
        "experiment": "Compare a playbook with an edited variant.",
        "import": "Import agents' sessions, logs or traces as runs.",
        "evaluate": "Measure how well the priors predict new runs.",
        "export": "Export the log and its tables as Parquet files.",
    },
    "Look after the store": {
        "audit": "Check that the log is intact.",
        "backup": "Copy the log and its erasure keys to one file.",
        "restore": "Add the runs that the store lacks from backups.",
        "erase": "Make a conversation's personal data unrecoverable.",
        "release-trees": "Let `git gc` remove the trees that old runs recorded.",
    },
}
COMMANDS = {name: line for group in GROUPS.values() for name, line in group.items()}
