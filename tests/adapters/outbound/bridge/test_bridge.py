"""The bridge against a program that the test plays by hand, one file operation at a time."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from time import sleep, time

import pytest

from tests.fixtures.routines import mailbox, wait_for
from waypost import InvalidInput
from waypost.adapters.outbound.bridge import exchange, request
from waypost.adapters.outbound.bridge.exchange import FileBridge
from waypost.application.routines.ports import Blind

pytestmark = pytest.mark.usefixtures("patient_bridge")

LONG = 60_000


class Program:
    def __init__(self, folder, monkeypatch):
        self.box = mailbox(folder)
        self.pool = ThreadPoolExecutor(2)
        self._seen = Queue()
        look = request.Request._look

        def counted(it):
            reply = look(it)
            self._seen.put(it._seen and it._seen.content)
            return reply

        monkeypatch.setattr(request.Request, "_look", counted)

    def ask(self, line, timeout_ms=LONG, ids=False):
        bridge = FileBridge(self.box, ids)
        asking = self.pool.submit(bridge.exchange, line, "0badf00d", timeout_ms, lambda: False)
        wait_for(lambda: self.box.command.exists() or asking.done())
        return asking

    def take(self):
        wait_for(self.box.command.exists)
        line = self.box.command.read_bytes()
        self.box.command.unlink()
        return line

    def write(self, content, age=0):
        draft = self.box.response.with_suffix(".new")
        draft.write_bytes(content)
        if age:
            os.utime(draft, (time() - age,) * 2)
        draft.replace(self.box.response)
        return content

    def reply(self, command, result, age=0, **keys):
        reply = {"command": command, "status": "success", "result": result, **keys}
        return self.write(json.dumps(reply).encode(), age)

    def until_read(self, content):
        while self._seen.get(timeout=60) != content:
            pass

    def leave_unanswered(self, line):
        """Time out a command that was taken, however slow the machine is to take it."""
        for timeout_ms in (50, 500, 5_000):
            asking = self.ask(line, timeout_ms)
            self.box.command.unlink(missing_ok=True)
            if asking.result().status == "timeout":
                return asking.result()
        raise AssertionError("the command was never taken in time")


@pytest.fixture
def program(tmp_path, monkeypatch):
    program = Program(tmp_path / "game", monkeypatch)
    with program.pool:
        yield program


@pytest.mark.parametrize("timestamp", [1_700_000_000_000, "2020-01-01T00:00:00", 12.5, None])
def test_a_reply_is_matched_by_word_whatever_its_timestamp(program, timestamp):
    asking = program.ask("Click_Dialogue What's wrong?")
    assert program.take() == b"Click_Dialogue What's wrong?\n"
    program.reply("click_dialogue", {"n": 1}, timestamp=timestamp)
    assert (asking.result().result, asking.result().timestamp) == ({"n": 1}, timestamp)


def test_stale_torn_and_foreign_replies_are_passed_over(program):
    left_over = program.reply("LOOK", "left over")
    asking = program.ask("LOOK")
    program.until_read(left_over)
    program.until_read(program.reply("LOOK", "written before the command was taken"))
    program.take()
    program.until_read(program.reply("LOOK", "older than the command", age=60))
    program.until_read(program.reply("WALK", "another command's"))
    for content in (b"", b'{"command": "LOOK", "status": "succ', b"[]", b"[" * 100_000):
        program.until_read(program.write(content))
    assert not asking.done()
    program.write(b'\xef\xbb\xbf{"command": "LOOK", "status": "success", "result": "its own"}\r\n')
    assert asking.result().result == "its own"


def test_a_reply_just_like_the_last_is_still_fresh(program):
    for _ in range(20):
        asking = program.ask("LOOK")
        program.take()
        program.box.response.write_text('{"command": "LOOK", "status": "success"}')
        assert asking.result().status == "success"


def test_with_request_ids_only_the_same_id_or_none_is_accepted(program):
    asking = program.ask("LOOK north", ids=True)
    assert program.take() == b"LOOK north --rid=0badf00d\n"
    program.until_read(program.reply("LOOK", "late", request_id="12345678"))
    program.reply("LOOK", "its own", request_id="0badf00d")
    assert asking.result().result == "its own"

    asking = program.ask("LOOK", ids=True)
    program.take()
    program.reply("LOOK", "from a program without ids")
    assert asking.result().result == "from a program without ids"


def test_without_ids_a_late_reply_to_the_same_word_gives_way_to_the_next(program, monkeypatch):
    monkeypatch.setattr(request, "USUAL_SECONDS", 60)
    program.leave_unanswered("LOOK north")
    asking = program.ask("LOOK south")
    program.take()
    program.until_read(program.reply("LOOK", "north"))
    program.reply("LOOK", "south")
    assert asking.result().result == "south"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX change times")
def test_a_late_reply_written_before_the_next_command_was_taken_is_never_its_answer(program):
    program.leave_unanswered("LOOK north")
    south = request.Request(program.box, "LOOK south", "")
    south.post()
    program.reply("LOOK", "north")
    sleep(0.02)  # File times tick coarsely.
    program.take()
    assert south.wait(0, bool).status == "timeout"


def test_a_reply_with_an_id_is_no_answer_to_a_command_without_one(program):
    asking = program.ask("LOOK")
    program.take()
    program.until_read(program.reply("LOOK", "another sender's", request_id="12345678"))
    program.reply("LOOK", "its own", request_id=None)
    assert asking.result().result == "its own"


def test_a_reply_that_never_came_holds_up_only_the_next_command(program, monkeypatch):
    program.leave_unanswered("LOOK")
    for patience in (0.05, 600):
        monkeypatch.setattr(request, "USUAL_SECONDS", patience)
        asking = program.ask("LOOK")
        program.take()
        program.reply("LOOK", patience)
        assert asking.result(timeout=30).result == patience


def test_undelivered_timed_out_and_failed_are_told_apart(program, monkeypatch):
    assert "no reply" in program.leave_unanswered("WALK").error

    asking = program.ask("JUMP")
    program.take()
    program.reply("JUMP", None, status="failed", error="Too high")
    assert (asking.result().status, asking.result().error) == ("failed", "Too high")

    monkeypatch.setattr(request, "PICKUP_SECONDS", 0.05)
    assert program.ask("LOOK").result(timeout=30).status == "undelivered"
    assert not program.box.command.exists()


def test_a_second_sender_waits_until_the_first_has_its_reply(program):
    first = program.ask("ONE")
    program.take()
    given_up = FileBridge(program.box, False).exchange("TWO", "", LONG, lambda: True)
    assert (given_up.status, program.box.command.exists()) == ("undelivered", False)
    second = program.pool.submit(FileBridge(program.box, False).exchange, "TWO", "", LONG, bool)
    program.reply("ONE", 1)
    assert program.take() == b"TWO\n"
    program.reply("TWO", 2)
    assert (first.result().result, second.result().result) == (1, 2)


def test_a_command_that_a_killed_sender_left_is_not_written_over(program):
    program.box.command.write_text("EARLIER\n")
    asking = program.ask("LATER")
    wait_for(program.box.beside("lock").exists)
    assert program.take() == b"EARLIER\n"
    assert program.take() == b"LATER\n"
    program.reply("LATER", "done")
    assert asking.result().result == "done"


def test_a_missing_frozen_or_torn_state_is_no_state(program, monkeypatch):
    monkeypatch.setattr(exchange, "SETTLE_SECONDS", 0.01)
    bridge, state = FileBridge(program.box, False), program.box.state
    with pytest.raises(Blind, match="missing"):
        bridge.state()
    state.write_text('{"dialogue": {"op')
    with pytest.raises(Blind, match="not a whole"):
        bridge.state()
    state.write_text("{}")
    assert bridge.state() == {}
    os.utime(state, (time() - 31,) * 2)
    with pytest.raises(Blind, match="frozen"):
        bridge.state()


def test_a_state_from_before_the_command_is_not_taken_for_its_effect(program, monkeypatch):
    monkeypatch.setattr(exchange, "SETTLE_SECONDS", 60)
    program.box.state.write_text('{"when": "before"}')
    bridge = FileBridge(program.box, False)
    asking = program.pool.submit(bridge.exchange, "LOOK", "", LONG, bool)
    program.take()
    program.reply("LOOK", None)
    asking.result()
    reading = program.pool.submit(bridge.state)
    assert bridge.state(settled=False) == {"when": "before"}
    program.box.state.write_text('{"when": "after"}')
    assert reading.result() == {"when": "after"}


def test_the_bridges_settings_are_checked_and_used(place, tmp_path):
    with pytest.raises(InvalidInput, match="--bridge DIR"):
        place.open().routines.click_continue()
    with pytest.raises(InvalidInput, match="no folder"):
        _ = place.open(bridge=str(tmp_path), bridge_command_file="../elsewhere").routines
    sent = place.open(bridge=str(tmp_path / "absent")).routines.send_command("LOOK")
    assert (sent.status, (tmp_path / "absent").exists()) == ("undelivered", False)
    (tmp_path / "out.json").write_text('{"command": "LOOK", "status": "success"}')
    routines = place.open(bridge=str(tmp_path), bridge_response_file="out.json").routines
    assert routines.get_command_response().command == "LOOK"
