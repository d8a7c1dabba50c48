"""The Workflow aggregate: steps in a written order. It runs both bots and playbooks."""

from waypost.domain.core.run import Aggregate
from waypost.domain.workflow.commands import COMMANDS
from waypost.domain.workflow.decide import decide
from waypost.domain.workflow.events import TOPICS
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow, evolve

AGGREGATE = Aggregate(Process, Workflow, COMMANDS, TOPICS, decide, evolve)
