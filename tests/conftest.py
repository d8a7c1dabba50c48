import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.fixtures.{name}"
    for name in (
        "project",
        "postgres",
        "catalogs",
        "consoles",
        "dialogues",
        "git",
        "hooks",
        "init",
        "routines",
        "servers",
        "driving",
        "tied",
    )
] + ["tests.promises.released"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("WAYPOST_", "CLAUDE_")) and not name.startswith(
            ("WAYPOST_CORPUS", "WAYPOST_TEST")
        ):
            monkeypatch.delenv(name)


@pytest.fixture
def anyio_backend():
    return "asyncio"
