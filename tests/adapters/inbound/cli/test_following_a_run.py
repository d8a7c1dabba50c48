"""What a person sees of `waypost run`, on a terminal and elsewhere."""

import pytest

from tests.fixtures.terminals import Terminal


def test_without_a_terminal_there_is_a_plain_line_for_each_thing(driven):
    driven.book("""
        steps:
          - {id: a, prompt: Go., verify: {command: 'true'}}
          - {id: b, run: 'true', when: 'false'}
          - {id: c, run: "printf 'red\\\\033]0;title'; exit 2", on_failure: continue}
          - {id: d, ask: Why?}
    """)
    shown = driven.quick("run", "book", code=1).stdout
    words = [" ".join(line.split()[:2]) for line in shown.splitlines()[1:8]]
    assert words == [
        "started a",
        "checking a",
        "passed a",
        "skipped b",
        "started c",
        "failed c",
        "> `printf",
    ]
    assert "\x1b" not in shown and f"waypost answer {driven.run_id} VALUE" in shown


def test_a_terminal_shows_what_each_agent_is_doing_with_the_time_and_the_cost(driven):
    driven.configure(way="acp")
    driven.book("""
        steps:
          - {id: plan, prompt: cost 0.25}
          - {id: build, prompt: "$ until test -e $OUT/go; do sleep 0.05; done #\\e]0;title"}
          - {id: ship, run: 'true'}
    """)
    terminal = Terminal(driven, "run", "book")
    terminal.shows(r"build stand-in 0:\d\d execute until test -e")
    terminal.shows(r"0:\d\d · cost \$0.25 · 1 of 3 steps · then ship")
    (driven.out / "go").touch()
    terminal.shows("succeeded")
    assert terminal.process.wait() == 0 and b"\x1b]0;" not in terminal.raw


def test_a_gate_is_asked_on_the_terminal_with_its_diff(driven):
    driven.book("""
        steps:
          - {id: a, prompt: $ echo more >> a.txt, approval: required}
          - {id: b, ask: What now?, options: [pr, keep]}
    """)
    terminal = Terminal(driven, "run", "book")
    terminal.shows(r"modified a.txt \(\+1 -0\)")
    for shown, typed in [
        (r"Approve\?", ""),
        (r"Approve\?", "d"),
        (r"(?s)\+more.*Approve\?", "n"),
        (r"Why\?", "Once more"),
        (r"(?s)since your last answer.*Approve\?", "y"),
        ("Your answer", "merge"),
        ("no option 'merge'", "keep"),
    ]:
        terminal.shows(shown)
        terminal.types(typed)
    terminal.shows("succeeded")
    answers = driven.logged("ApprovalGranted", "ApprovalRejected")
    assert [(e.via, e.answer) for e in answers] == [("terminal", each) for each in ("", "", "keep")]


@pytest.mark.parametrize("how", ["later", "elsewhere"])
def test_the_person_may_answer_later_or_elsewhere(driven, how):
    driven.book("steps: [{id: a, prompt: Go., approval: required}]")
    terminal = Terminal(driven, "run", "book")
    terminal.shows(r"Approve\?")
    terminal.types("l") if how == "later" else driven.quick("approve", "--yes")
    terminal.shows("To go on: waypost run --resume" if how == "later" else "succeeded")
    assert terminal.process.wait() == (how == "later")
