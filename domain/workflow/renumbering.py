"""Adapting a recorded command to the same run under an edited definition.

Visits, timers and turns are numbered in order, so an edit may shift their numbers without changing
where the run goes.
"""

from msgspec.structs import replace

from waypost.domain.core.run import Command
from waypost.domain.workflow import commands
from waypost.domain.workflow.moves.by_position import next_number
from waypost.domain.workflow.state import Workflow


def renumbered(command: Command, recorded: Workflow, edited: Workflow) -> Command:
    def visit(number: int) -> int:
        then = recorded.numbered(number)
        aside = edited.outcome_check or edited.kept_check
        now = then and (
            aside if then.kept or recorded.finished else edited.active.get(then.instance.key)
        )
        return now.number if now else edited.lead if number == recorded.lead else -1

    match command:
        case commands.Advance(position) if position == next_number(recorded, recorded.held):
            if not (recorded.definition.is_linear and edited.definition.is_linear):
                return replace(command, position=next_number(edited, edited.held))
        case commands.Expire(number):
            keys = (key for key, (n, _) in recorded.timers.items() if n == number)
            return commands.Expire(edited.timers.get(next(keys, ""), (-1,))[0])
        case commands.Claim(lapsed=lapsed):
            return replace(command, lapsed=tuple(map(visit, lapsed)))
        case commands.Renew(visits) | commands.Release(visits):
            return replace(command, visits=tuple(map(visit, visits)))
        case _ if (named := getattr(command, "visit", None)) is not None:
            return replace(command, visit=visit(named))
    return command
