import json
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct
from msgspec.structs import fields

from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import ROOT, WAYPOST
from tests.fixtures.stores import STEPS, edit_text, plain_runs, tamper, wander
from waypost.adapters.inbound.cli.moments import end_of, start_of
from waypost.adapters.outbound.narration.narrator import Narrator
from waypost.adapters.outbound.narration.phrases import phrase
from waypost.application.runs.replay import replay
from waypost.application.runs.selection import History, Selection
from waypost.domain.core.errors import InvalidInput, NotFound
from waypost.domain.core.events import DefinitionPinned
from waypost.domain.registry import CORE_TOPICS, KINDS, aggregate_for, topic_of

NOON = datetime(2026, 3, 31, 12, tzinfo=UTC)


def timed(app, start=NOON):
    """Each command is a minute after the one before."""
    minutes = count()
    app.workspace.runs._writer._clock = lambda: (
        start + timedelta(minutes=next(minutes), milliseconds=500)
    )
    return app


def chosen(place, **selection):
    history = History(place.open().workspace, Selection(**selection))
    return [record for page in history.more() for record in page]


def test_the_manuals_run_is_told_and_replayed_as_the_manual_shows(place, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    steps = [step("fix"), step("test", verify={"files": ["report.txt"]}), "document", "ship"]
    path = define(place, *steps, name="hotfix")
    (place.folder / "report.txt").touch()
    walk = Walk(timed(place.open(actor="ada")), "hotfix", task="Login fails on Safari")
    walk.to(0)
    walk.to(1, note="The cookie lacked SameSite.")
    walk.to(3)
    path.unlink()
    page, digest = (ROOT / "docs/log.md").read_text("utf-8"), place.events()[0].digest
    for arguments in (["log"], ["replay"], ["replay", "--at", "2026-03-31 12:02"]):
        shown = place.cli(*arguments, walk.id[:8]).stdout
        assert shown.replace(walk.id, "5c1e09ab77d2f310").replace(digest[:8], "9be4c2d0") in page


def test_a_step_takes_one_line_and_a_failure_is_quoted_once(place):
    define(place, "a", step("b", verify={"files": ["proof"]}, on_failure="a"))
    walk = Walk(place.open())
    walk.to(0)
    for _ in range(2):
        walk.to(1, note="Done")
        walk.to(2, note="Done")
    told = [line.text for line in Narrator().lines(chosen(place, run=walk.id))][2:]
    assert told[:4] == told[4:]
    passed, began, checked, failed = told[:4]
    assert (passed, began) == ("Passed 'a' (claimed): Done → 'b'", "Began to check 'b': Done")
    assert checked.startswith("The check of 'b' failed") and "proof" in checked
    assert failed == "Failed 'b' (verified) → 'a'"
    assert "proof" in Narrator().lines(chosen(place, types=("ActionClosed",)))[-1].text


@pytest.mark.parametrize("seed", range(3))
def test_every_event_is_in_one_line_and_only_the_expected_goes_unsaid(place, seed):
    define(place, *STEPS)
    wander(place.open(), seed)
    records = chosen(place)
    lines = Narrator().lines(records)
    records = [record for record in records if record.type != "RequestAcknowledged"]
    covered = [(each.record.run_id, n) for each in lines for n in range(each.first, each.last + 1)]
    assert covered == [(record.run_id, record.version) for record in records]
    said = {line.record.position for line in lines}
    unsaid = {record.type for record in records if record.position not in said}
    assert unsaid == {"RecommendationFollowed", "ActionOpened"}


def test_a_missing_event_gets_a_warning(place):
    headless, holed, _ = plain_runs(place)
    tamper(place, "DELETE FROM stored_events", headless, 1)
    tamper(place, "DELETE FROM stored_events", holed, 4)
    for read in (lambda history: list(history.more()), lambda history: history.last(100)):
        read(history := History(place.open().workspace, Selection()))
        assert history.damaged == {headless: 1, holed: 4}


def test_filters_combine(place):
    define(place, "a", "b")
    define(place, "x", name="other")
    ada = Walk(timed(place.open(actor="ada")))
    ada.through(0, 1, 2)
    bo = Walk(timed(place.open(actor="bo"), NOON + timedelta(days=1)), "other")
    bo.through(0, 1)

    def closed(**selection):
        return [r.event.step for r in chosen(place, types=("actionclosed",), **selection)]

    assert closed() == ["a", "b", "x"]
    assert closed(run=ada.id[:10]) == closed(actor="ada") == closed(definition="book") == ["a", "b"]
    assert closed(actor="ada", definition="other") == []
    assert closed(since=start_of("2026-03-31T12:03Z")) == ["b", "x"]
    assert closed(until=end_of("2026-03-31T12:02:00Z")) == ["a"]
    assert chosen(place, definition="other")[0].type == "DefinitionPinned"
    assert chosen(place, types=("SlotFilled",)) == []
    with pytest.raises(InvalidInput, match=r"Known: .*ActionClosed"):
        chosen(place, types=("Closed",))
    with pytest.raises(NotFound, match="Known: book, other"):
        chosen(place, definition="boke")

    flags = ["--actor", "bo", "--type", "RunStarted", "--type", "ActionClosed", "-n", 1]
    line = place.json("log", *flags, "--since", "2026-03-31", "--definition", "other")
    assert (line["run_id"], line["data"]["evidence"], line["data"]["note"]) == (
        bo.id,
        "claimed",
        "",
    )


@pytest.mark.parametrize("last", [1, 2, 7, 100])
def test_the_last_events_are_the_end_of_all_of_them(place, last):
    run, *_ = plain_runs(place)
    for selection in ({}, {"types": ("RunStarted",)}, {"run": run}):
        history = History(place.open().workspace, Selection(**selection))
        assert history.last(last) == chosen(place, **selection)[-last:]
        assert (list(history.more()), history.damaged) == ([], {})


def test_times_are_read_as_people_write_them():
    assert start_of("2026-03-31t14:00+02:00") == NOON
    assert start_of("2026-03-31") == datetime(2026, 3, 31).astimezone()
    assert end_of("2026-03-31") + timedelta.resolution == start_of("2026-04-01")
    assert end_of("2026-03-31 12:00:00.25Z") == NOON + timedelta(seconds=0.25)
    before = datetime.now(UTC)
    assert before <= start_of("2h") + timedelta(hours=2) <= datetime.now(UTC)
    for text in ("03/04/2026", "soon", ""):
        with pytest.raises(ValueError, match="is no time"):
            start_of(text)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_following_starts_before_the_store_exists_and_ends_quietly(place):
    command = [WAYPOST, "log", "--follow", "--json", "--type", "RunFinished"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    def interruptible():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, cwd=place.folder, preexec_fn=interruptible, **pipes) as follower:
        try:
            for _ in range(2):
                (run,) = plain_runs(place, 1)
                assert json.loads(follower.stdout.readline())["run_id"] == run
        finally:
            follower.send_signal(signal.SIGINT)
        assert (*follower.communicate(), follower.returncode) == (b"", b"", 0)


def test_users_text_cannot_forge_a_line_and_damage_is_shown(place):
    changed, garbled = plain_runs(place, 2)
    Walk(place.open(), task="\x1b[2J[bold]one\n12:00:00 Approved 'a'" + "!" * 5_000)
    edit_text(place, changed, 4, "First", "Forged")
    tamper(place, "UPDATE stored_events SET state = x'00'", garbled, 4)
    shown = place.cli("log")
    assert r"\x1b[2J[bold]one 12:00:00 Approved 'a'" in shown.stdout
    assert max(map(len, shown.stdout.splitlines())) < 300
    assert "A damaged event (step.closed.v1)" in shown.stdout
    assert re.findall(r"Run (\w+) is damaged at version 4", shown.stderr) == [changed, garbled]


def test_a_damaged_run_replays_up_to_the_damage(place):
    (run,) = plain_runs(place, 1)
    edit_text(place, run, 7, "claimed", "verified")
    app = place.open()
    state = replay(app.workspace, app.runs.replay(run, to=6))
    assert [each.state for each in state.steps] == ["passed", "in hand", None]
    assert "damaged at version 7" in place.cli("replay", run, code=1).stderr


@settings(max_examples=5)
@given(data=st.data())
def test_every_type_of_event_is_told_on_one_line(data):
    known = {*CORE_TOPICS.values(), *(e for k in KINDS for e in aggregate_for(k).topics.values())}
    for kind in sorted(known - {DefinitionPinned}, key=topic_of):
        event = data.draw(values_of(kind))
        assert phrase(event).splitlines() == [phrase(event)]
        assert phrase(event) != kind.__name__, "give the event words in adapters/narration"


def values_of(kind):
    if not (isinstance(kind, type) and issubclass(kind, Struct)):
        return st.from_type(kind)
    return st.builds(kind, **{f.name: values_of(f.type) for f in fields(kind) if f.required})
