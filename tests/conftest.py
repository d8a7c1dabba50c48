import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SLOW = [
    Path(__file__).parent / folder
    for folder in (
        "adapters/inbound",
        "adapters/outbound/driven",
        "adapters/outbound/formats/translators",
        "adapters/outbound/git",
        "adapters/outbound/llm",
        "application/analytics",
        "application/driving",
        "application/evidence",
        "application/experiments",
        "e2e",
        "faults",
        "promises",
        "real_clients",
    )
]
"""These folders are left out unless pytest is given a path. `pytest tests` runs them all."""

# Many images forbid byte code. Every process that a test starts would then compile all it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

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


def _is_quick(config):
    return config.args_source is pytest.Config.ArgsSource.TESTPATHS


def pytest_ignore_collect(collection_path, config):
    return (_is_quick(config) and collection_path in SLOW) or None


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the imported modules


def pytest_terminal_summary(terminalreporter, config):
    if _is_quick(config):
        terminalreporter.line("This was the quick suite. To run every test, add the path `tests`.")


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
