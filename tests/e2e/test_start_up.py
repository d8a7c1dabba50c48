"""Commands that start often must not import what they do not use."""

import json
import subprocess
import sys

import pytest

from tests.fixtures.claude_code import tool_use
from tests.fixtures.every_kind import converse
from tests.fixtures.hooks import begin
from waypost.domain.registry import TOPIC_PREFIXES

REPORTING = """
import os, sys

def leave(code, exit=os._exit):
    print(*set(sys.modules) - before, file=sys.stderr, flush=True)
    exit(code)

before, os._exit = set(sys.modules), leave
from waypost.adapters.cli import script
script()
"""
SLOW_IN_THE_STANDARD_LIBRARY = {"argparse", "asyncio", "email", "http", "multiprocessing", "ssl"}
RULES = "waypost.domain.workflow.decide"


def run(place, *arguments, sent=""):
    """Return a command's output, the modules that it imported, and the libraries among those."""
    line = [sys.executable, "-c", REPORTING, *arguments, "--project", place.folder]
    done = subprocess.run(line, input=sent, capture_output=True, text=True, check=True)
    imported = set(done.stderr.split())
    roots = {name.partition(".")[0] for name in imported}
    assert "sqlite3" in roots and not roots & SLOW_IN_THE_STANDARD_LIBRARY
    libraries = roots - sys.stdlib_module_names - {"waypost", "typing_extensions"}
    return done.stdout, imported, libraries


def aggregates_in(imported):
    return {name for name in TOPIC_PREFIXES if f"waypost.domain.{name}" in imported}


@pytest.fixture
def busy(place, hook_app, ann):
    """A project with a conversation, and an open run that is Ann's."""
    converse(place)
    run_id = begin(hook_app, ann, mode="enforce")
    hook_app.workspace.overview.rebuild(hook_app.workspace.priors)
    return run_id


@pytest.mark.parametrize(
    ("event", "session", "aggregates"),
    [
        ("PostToolUse", "ann", set()),
        ("PostToolUse", "bob", {"guided"}),
        ("SessionStart", "ann", set()),
        ("Stop", "ann", {"workflow"}),
    ],
)
def test_a_hook_imports_only_msgspec_and_the_kind_that_it_touches(
    place, hook_app, busy, event, session, aggregates
):
    stored = hook_app.workspace.log.max_notification_id()
    sent = json.dumps(tool_use(session, place.folder) | {"hook_event_name": event})
    printed, imported, libraries = run(place, "hook", sent=sent)
    assert printed or hook_app.workspace.log.max_notification_id() > stored
    assert libraries == {"msgspec"}
    assert aggregates_in(imported) == aggregates
    assert not imported & {RULES, "waypost.projections.priors", "json", "logging", "subprocess"}


def test_runs_imports_no_rules_and_no_renderer(place, busy):
    printed, imported, libraries = run(place, "runs")
    assert busy[:8] in printed
    assert libraries == {"click", "msgspec", "rich", "rpds"}
    assert not aggregates_in(imported) and "rich.console" not in imported


def test_approve_imports_only_what_decides_and_stores_the_answer(place, hook_app, busy):
    for position in (1, 2, 3):
        hook_app.playbooks.next_step(busy, position)
    printed, imported, libraries = run(place, "approve", "--yes")
    assert "Approved." in printed and RULES in imported
    assert libraries == {"click", "eventsourcing", "msgspec", "rpds"}
    assert aggregates_in(imported) == {"workflow"}
