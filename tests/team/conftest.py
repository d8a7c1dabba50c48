from contextlib import ExitStack

import pytest

from tests.bots import write_bot
from tests.postgres import location, postgres
from tests.support import Place
from tests.team.rig import EXPENSES, LONG, replica

__all__ = ["location", "postgres"]


class Team:
    def __init__(self, stack, folder, url):
        self.place = stack.enter_context(Place(folder))
        self.place.define("long.yml", LONG)
        self.place.define("expenses.yml", EXPENSES)
        write_bot(self.place.definitions, "C", actions=["gather_context", "build_knowledge"])
        self.app = self.place.open(store=url)
        self.token = self.app.project.store.tokens.add
        self.token("first")
        flags = ("--store", url, "--allowed-host", "waypost.example.com")
        self.one, self.two = (stack.enter_context(replica(folder, *flags)) for _ in range(2))


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    """Two replicas on PostgreSQL, as they would stand behind a proxy."""
    with ExitStack() as stack:
        yield Team(stack, tmp_path_factory.mktemp("team"), postgres.fresh())
