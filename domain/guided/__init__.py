"""The GuidedRun aggregate: no fixed order. The agent names each step and is told what is usual."""

from waypost.domain.core.run import Aggregate
from waypost.domain.guided.catalog import Catalog
from waypost.domain.guided.commands import COMMANDS
from waypost.domain.guided.decide import decide
from waypost.domain.guided.events import TOPICS
from waypost.domain.guided.state import GuidedRun, evolve

AGGREGATE = Aggregate(Catalog, GuidedRun, COMMANDS, TOPICS, decide, evolve)
