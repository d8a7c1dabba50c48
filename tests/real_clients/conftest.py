import os
import subprocess
from unittest.mock import patch

import pytest

from tests.fixtures.driving import Driven, alive
from tests.fixtures.git import Repo
from tests.real_clients.homes import PROGRAMS, environment, why_not
from tests.real_clients.model import Model


class Real(Driven):
    """A repository in which one real client is the only agent, and knows only `model`."""

    def __init__(self, folder, out, client, model):
        super().__init__(folder, out)
        self.client, self.model = client, model
        self.enter_context(patch.dict(os.environ))

    def log_in(self, logged_in=True):
        home = self.out.parent / "home"
        variables = environment(self.client, home, self.folder, self.model.url, logged_in)
        os.environ.clear()
        os.environ.update(variables, WAYPOST_TEST_CLIENTS=self.clients)

    def shell(self, line, code=0):
        done = subprocess.run(line, shell=True, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(params=PROGRAMS)
def real(request, tmp_path):
    if why := why_not(request.param):
        pytest.skip(why)
    (tmp_path / "out").mkdir()
    with (
        Model() as model,
        Real(tmp_path / "project", tmp_path / "out", request.param, model) as real,
    ):
        real.clients = os.environ["WAYPOST_TEST_CLIENTS"]
        real.log_in()
        Repo.create(real.folder, {".gitignore": "__pycache__/\n"})
        yield real
    assert alive(tmp_path) == []
