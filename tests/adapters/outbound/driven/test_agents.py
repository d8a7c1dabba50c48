"""The agent port's adapters, against a stand-in that speaks each protocol."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.fixtures.driving import alive, entry
from tests.fixtures.servers import until
from waypost.application.driving.agents import Assignment
from waypost.domain.core.errors import InvalidInput, NotFound
from waypost.domain.core.events import Cost


class Heard:
    def __init__(self, *follow_ups):
        self.tools, self.follow_ups = [], list(follow_ups)

    def doing(self, activity):
        pass

    def used(self, *call):
        self.tools.append(call)

    def follow_up(self, turn):
        return self.follow_ups.pop(0) if self.follow_ups else None


def work(driven, way, prompt, heard=None, cancel=None, seconds=60, **terms):
    if way == "claude":
        driven.install("claude", way)
    if way:
        driven.configure(way=None if way == "claude" else way)
    folders = str(driven.folder), str(driven.out)
    assignment = Assignment("r1", "code[2]", 7, prompt, *folders, seconds, **terms)
    return driven.open().project.agents.get().work(assignment, heard or Heard(), cancel or Event())


@pytest.mark.parametrize("way", ["command", "acp", "claude"])
def test_an_agent_works_in_its_folder_under_the_mark_and_leaves_a_transcript(driven, way):
    turn = work(driven, way, "write new.txt\n$ echo $WAYPOST_DRIVEN $WAYPOST_STEP $OUT")
    assert (turn.ending, turn.text) == ("answered", f"r1 code[2] {driven.out}")
    assert driven.repo.read("new.txt") == "written\n"
    transcript = (driven.out / "transcripts" / "0007-code-2.txt").read_text()
    assert "--- prompt\nwrite new.txt" in transcript and turn.text[3:] in transcript


@pytest.mark.parametrize(
    ("way", "cost"),
    [("command", None), ("acp", Cost(0.5, 200, 10)), ("claude", Cost(0.5, 200, 10))],
)
def test_a_follow_up_is_answered_and_its_cost_is_added(driven, way, cost):
    turn = work(driven, way, "cost 0.25\nsay first\nsay second", Heard("Again."))
    assert (turn.text, turn.cost) == ("second", cost)


@pytest.mark.parametrize(
    ("way", "order", "ending", "cause"),
    [
        ("command", "exit 3", "failed", "exited with 3: It broke."),
        ("acp", "exit 3", "fault", "exited with 3"),
        ("acp", "stop refusal", "failed", "refused"),
        ("acp", "stop max_tokens", "failed", "cut off"),
        ("acp", "stop max_turn_requests", "failed", "limit of requests"),
        ("acp", "stop bored", "fault", "does not follow ACP"),
        ("acp", "error 401", "fault", "needs a login"),
        ("acp", "error -32603", "fault", "error (-32603): No."),
        ("claude", "stop refusal", "failed", "refused"),
        ("claude", "stop max_tokens", "failed", "tokens"),
        ("claude", "error 401", "fault", "Not logged in"),
        ("claude", "exit 3", "fault", "It broke"),
    ],
)
def test_a_failure_of_the_work_is_told_from_a_fault(driven, way, order, ending, cause):
    turn = work(driven, way, order)
    assert turn.ending == ending and cause in turn.text


@pytest.mark.parametrize(
    ("terms", "refused"),
    [
        ({}, ["outside"]),
        ({"read_only": True}, ["read_only", "read_only"]),
        ({"permissions": "edit"}, ["outside", "'edit'"]),
        ({"permissions": "read"}, ["'read'", "'read'", "'read'"]),
    ],
)
def test_an_acp_agent_is_held_to_its_permissions(driven, terms, refused):
    heard = Heard()
    turn = work(driven, "acp", "write in.txt\nwrite ../out.txt\n$ true", heard, **terms)
    assert all(why in each.why for why, each in zip(refused, turn.refusals, strict=True))
    assert [tool for tool, *_ in heard.tools] == ["edit", "edit", "execute"]
    assert sum(failed for _, failed, _ in heard.tools) == len(refused)
    assert (driven.folder / "in.txt").exists() == ("outside" in refused)
    assert not (driven.folder.parent / "out.txt").exists()


def acp(driven, flag, prompt, **terms):
    driven.configure(entry("a", "acp", flag), None)
    return work(driven, None, prompt, **terms)


def test_an_agent_that_speaks_another_version_of_acp_gets_no_prompt(driven):
    turn = acp(driven, "--newer", "write new.txt")
    assert turn.ending == "fault" and "version 2 of ACP" in turn.text
    assert not (driven.folder / "new.txt").exists()


def test_the_runs_folder_is_offered_only_to_an_agent_that_takes_more_folders(driven):
    assert acp(driven, "--roots", "$ echo [$ROOTS]").text == f"[{driven.out}]"
    assert acp(driven, "--plain", "$ echo [$ROOTS]").text == "[]"


def test_an_answer_has_its_messages_apart_and_nothing_from_before_the_prompt(driven):
    assert work(driven, "acp", "say I cannot.¶RESULT: failed").text == "I cannot.\n\nRESULT: failed"


def test_an_agent_that_stops_at_a_refusal_has_failed_and_is_not_at_fault(driven):
    turn = acp(driven, "--for-good", "write new.txt", permissions="read")
    assert turn.ending == "failed" and "permissions is 'read'" in turn.text


def test_nothing_is_permitted_once_the_turn_is_cancelled(driven):
    cancel, prompt = Event(), "$ true\nawait-cancel\nwrite late.txt"
    heard = Heard("Again.")
    heard.used = lambda *_: cancel.set()
    assert work(driven, "acp", prompt, heard, cancel).ending == "cancelled"
    assert not (driven.folder / "late.txt").exists() and heard.follow_ups == ["Again."]


def test_half_a_character_does_not_lose_a_message(driven):
    """The stand-in sends JSON in ASCII, and reads the escape that it is given."""
    assert work(driven, "acp", r"say 😀 \ud83d!").text == "😀 \ufffd!"


def test_claude_code_may_not_edit_in_a_read_only_step(driven):
    (refusal,) = work(driven, "claude", "write new.txt", read_only=True).refusals
    assert refusal.is_write and refusal.what == "Write new.txt"


@pytest.mark.parametrize("way", ["command", "acp"])
def test_nothing_that_an_agent_started_outlives_it(driven, way):
    prompt = "$ setsid sleep 600 >/dev/null 2>&1 & touch $OUT/began; sleep 600"
    assert work(driven, way, prompt, seconds=0.5).ending == "timed_out"
    (driven.out / "began").unlink(missing_ok=True)
    cancel = Event()
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(work, driven, way, prompt, cancel=cancel)
        until((driven.out / "began").exists)
        assert ["sleep", "600"] in alive(driven.out.parent)
        cancel.set()
        assert turn.result().ending == "cancelled"
    until(lambda: not alive(driven.out.parent), 5)


def test_the_only_agent_that_is_configured_or_installed_is_the_default(driven):
    def default(text="", way=None):
        driven.configure(text, way)
        return driven.open().project.agents.get().name

    with pytest.raises(NotFound, match="Install one of claude, codex, gemini, opencode"):
        default()
    driven.install("gemini", "acp")
    assert default() == "gemini"
    driven.install("claude", "claude")
    with pytest.raises(NotFound, match=r"--agent.*claude, gemini"):
        default()
    assert default(way="command") == "stand-in"
    assert default('agent = "claude"', "command") == "claude"
    with pytest.raises(NotFound, match="needs the program codex"):
        default('agent = "codex"')


def test_an_entry_adds_arguments_and_variables_to_a_built_in_agent(driven):
    driven.install("gemini", "acp")
    driven.configure('[agents.quick]\nbase = "gemini"\nenv = {MODEL = "small"}', None)
    assert work(driven, None, "$ echo $MODEL").text == "small"
    driven.configure('[agents.gemini]\nargs = ["--logged-out"]', None)
    assert "needs a login" in work(driven, None, "say hello").text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[agents.a]\nacp = ["x"]\n[agents.b]\ncomand = ["x"]', r":4: .*nearest is 'command'"),
        ('[agents.a]\ncommand = ["x"]\n[agents.b]\ncommand = "x -p"', r":4: Expected `array"),
        ('\n[agents.my-own]\ncommand = ["x"]\nacp = ["x"]', r":2: .*only one of"),
        ("[agents.a]\ncommand = []", r":2: .*length >= 1"),
        ('[worktree]\nsetp = "x"', r":2: .*nearest is 'setup'"),
        ('permissions = "all"', r":1: permissions must be one of read, edit, run"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line(driven, text, complaint):
    driven.configure(text, None)
    with pytest.raises(InvalidInput, match=complaint):
        driven.open()


def test_doctor_finds_a_missing_program_and_a_missing_login(driven):
    driven.install("claude", "claude")
    entries = entry("good", "acp") + entry("out", "acp", "--logged-out")
    driven.configure(entries + '[agents.gone]\ncommand = ["no-such-agent"]', None)
    checks = json.loads(driven.cli("doctor", "--json", code=1).stdout)["checks"]
    found = {c["subject"]: (c["status"], c["message"]) for c in checks}
    assert found["Agent good"][0] == "ok" and "opened a session" in found["Agent good"][1]
    assert found["Agent out"][0] == "error" and "needs a login" in found["Agent out"][1]
    assert found["Agent gone"][0] == "error" and "no-such-agent" in found["Agent gone"][1]
    assert found["Agent claude"][0] == "ok" and "not checked" in found["Agent claude"][1]
