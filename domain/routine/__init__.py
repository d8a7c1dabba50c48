"""The Routine aggregate: commands to an outside program, each one verified."""

from waypost.domain.core.run import Aggregate
from waypost.domain.routine.commands import COMMANDS
from waypost.domain.routine.decide import decide
from waypost.domain.routine.events import TOPICS
from waypost.domain.routine.script import Script
from waypost.domain.routine.state import Routine, evolve

AGGREGATE = Aggregate(Script, Routine, COMMANDS, TOPICS, decide, evolve)
