import sqlite3
from contextlib import closing

import pytest

from tests.fixtures.claude_code import hook, payload, tool_use
from tests.fixtures.hooks import begin, everyday, observed


@pytest.mark.parametrize(
    ("sent", "arguments", "cause"),
    [
        (b"", [], "not a hook event"),
        (b"\xff{", [], "not a hook event"),
        (b"[]", [], "not a hook event"),
        (b'{"hook_event_name": "Stop"}', [], "session_id"),
        (None, ["--bogus"], "--bogus"),
        (None, ["--store"], "--store"),
        (None, ["--mode=loud"], "mode"),
        (None, ["--project", "${CLAUDE_PROJECT_DIR}"], "literal"),
    ],
)
def test_wrong_use_is_one_line_on_stderr(place, sent, arguments, cause):
    answer, complaint = hook(tool_use("s", place.folder) if sent is None else sent, *arguments)
    assert answer is None
    assert cause in complaint and complaint.count("\n") == 1


def test_a_broken_store_is_one_line_on_stderr_and_is_left_alone(place):
    place.store.write_bytes(b"not a database, " * 100)
    answer, complaint = hook(payload("Stop", "s", place.folder))
    assert answer is None and "events.db" in complaint and complaint.count("\n") == 1
    assert place.store.read_bytes() == b"not a database, " * 100


def test_a_damaged_run_takes_no_more_events(place, hook_app, ann):
    run_id = begin(hook_app, ann, mode="enforce")
    with closing(sqlite3.connect(place.store)) as store, store:
        store.execute("DELETE FROM stored_events WHERE originator_version = 2")
    ann.uses("Read")
    assert observed(place, run_id) == [] and ann.stops() is None


def test_outside_a_project_and_for_other_events_nothing_is_written(tmp_path, place, ann):
    assert hook(tool_use("s", tmp_path)) == (None, "")
    assert not (tmp_path / ".waypost").exists()
    assert ann.starts() is None and ann.stops() is None
    assert ann.send(payload("UserPromptSubmit", "ann", place.folder, prompt="Hello")) is None
    assert not place.store.exists()


def test_the_project_is_claude_codes_even_after_the_agent_changes_folder(
    tmp_path, place, hook_app, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(place.folder))
    assert hook(tool_use("s", tmp_path, "Read")) == (None, "")
    assert everyday(hook_app) == {"Session s": ["Read"]}
