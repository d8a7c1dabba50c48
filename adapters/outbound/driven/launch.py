"""How an agent's program is started for one step."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from waypost.adapters.outbound.processes import mark
from waypost.adapters.outbound.processes.command import Command
from waypost.application.driving.agents import Assignment


class Launch(Struct, frozen=True):
    line: Sequence[str]
    env: Mapping[str, str | None] = {}


def command_for(launch: Launch, assignment: Assignment, observed: bool) -> Command:
    env = {
        **launch.env,
        "PWD": assignment.folder,  # opencode trusts PWD over the real working directory
        "WAYPOST_RUN_ID": assignment.run_id,
        "WAYPOST_RUN_DIR": assignment.run_dir,
        "WAYPOST_READ_ONLY": None if assignment.may_edit else "1",
        mark.STEP: assignment.instance,
        mark.RUN: assignment.run_id,
        mark.OBSERVED: "1" if observed else None,
    }
    return Command(launch.line, Path(assignment.folder), assignment.seconds, env)
