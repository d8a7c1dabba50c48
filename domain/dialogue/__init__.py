"""The Dialogue aggregate: one conversation, moving through a stack of flows."""

from waypost.domain.core.run import Aggregate
from waypost.domain.dialogue.commands import COMMANDS
from waypost.domain.dialogue.decide import decide
from waypost.domain.dialogue.events import TOPICS
from waypost.domain.dialogue.script import Script
from waypost.domain.dialogue.state import Dialogue, evolve

AGGREGATE = Aggregate(Script, Dialogue, COMMANDS, TOPICS, decide, evolve)
