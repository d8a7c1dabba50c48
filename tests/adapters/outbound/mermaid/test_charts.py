"""`waypost graph`. A chart is read back as its labels and the arrows between them."""

import json
import re
import shutil

import pytest

from tests.fixtures.every_kind import STARTERS
from tests.fixtures.language import define_feature
from tests.fixtures.surveys import survey
from waypost.adapters.outbound.mermaid.workflows import draw_workflow

BOX = re.compile(r' +(subgraph )?(n\d+)([\[({/]+)"([^"]*)"[\])}/]+')
ARROW = re.compile(r'  (n\d+) (?:-->|-\.->)(?:\|"([^"]*)"\|)? (n\d+)')


class Read:
    def __init__(self, text):
        self.frames, self.lines, self.forms, self.arrows, names = [], {}, {}, set(), {}
        first, *rest = text.splitlines()
        assert first == "flowchart TB"
        for line in (line for line in rest if line.strip() not in ("end", "direction TB")):
            if box := BOX.fullmatch(line):
                name, *more = texts(box[4])
                if box[1]:
                    self.frames.append(name)
                else:
                    names[box[2]], self.lines[name], self.forms[name] = name, more, box[3]
            else:
                source, label, target = ARROW.fullmatch(line).groups()
                self.arrows.add((names[source], names[target], *texts(label)))


def texts(label):
    parts = label.split("<br>") if label else []
    return [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), part) for part in parts]


def drawn(place, text):
    place.define("book.yml", text)
    return str(draw_workflow(survey(place).found["book"].definition))


def test_groups_loops_conditions_routes_and_gates_are_drawn(place):
    define_feature(place)
    chart = Read(place.cli("graph", "feature").stdout)
    loop, used = "for each item of steps.plan.output", "when steps.ship.output == 'pr'"
    assert chart.frames == ["build", "review", "pr", "pr.watch"]
    assert chart.arrows == {
        *[("start", "plan"), ("plan", loop), (loop, "code"), ("code", "test")],
        ("test", "code", "failed, at most 3 times"),
        *[("test", "in parallel"), ("in parallel", "logic"), ("in parallel", "security")],
        *[("logic", "ship"), ("security", "ship"), ("ship", used)],
        *[(used, "pr.push"), (used, "pr.describe")],
        *[("pr.push", "pr.open"), ("pr.describe", "pr.open"), ("pr.open", "pr.pause")],
        ("pr.open", "pr.push", "failed, at most once", "when steps.open.exit_code == 2"),
        ("pr.open", "pr.give-up", "failed, at most 3 times"),
        *[("pr.pause", "pr.state"), ("pr.state", "end of pr.watch")],
        *[("end of pr.watch", "pr.pause", "again"), ("end of pr.watch", "pr.url")],
        *[("pr.url", "pr.done"), ("pr.done", "end"), ("pr.give-up", "end")],
    }
    assert chart.lines["security"] == ["when inputs.risk == 'high'"]
    assert chart.lines["end of pr.watch"][0] == "until steps.state.output == 'green'"
    assert [name for name, form in chart.forms.items() if form == "{{"] == ["ship", "pr.open"]
    assert not place.store.exists()


def test_no_arrow_leads_past_a_finish_unless_a_condition_does(place):
    text = """
        steps:
          - {id: a, run: x, on_failure: continue}
          - id: bail
            when: steps.a.exit_code
            steps: [{id: b, run: x}, {id: c, finish: failure}]
          - {id: d, finish: success}
        """
    bail = "when steps.a.exit_code"
    arrows = {("start", "a"), ("a", bail), (bail, "b"), ("b", "c"), (bail, "d")}
    assert Read(drawn(place, text)).arrows == arrows


@pytest.mark.parametrize(
    "text",
    [
        'x"] --> n0 %% #quot; <img src=x>',
        "%%{init: {'theme': 'dark'}}%%",
        "`**bold** _it_ $$x^2$$ fa:fa-car` a|b \\n &amp;",
        "1. direction LR",
        "- www.example.com é 名",
    ],
)
def test_a_users_text_stays_text(place, text):
    book = {"phases": [{"phase": text, "steps": [{"id": "end", "ask": text}]}]}
    chart = drawn(place, json.dumps(book))
    assert (Read(chart).frames, Read(chart).arrows) == ([text], {("start", "end"), ("end", "end")})
    label = re.sub(r"#\d+;", "", BOX.search(chart, chart.index("  subgraph"))[4])
    assert not re.search(r"[][<>%`*$:|\\&#{}_]|^-|^1\.|direction LR|www\.", label)


def test_other_kinds_are_drawn_from_their_outlines(place):
    shutil.copy(STARTERS / "definitions/expenses.yml", place.definitions)
    chart = Read(place.json("graph", "expenses")["mermaid"])
    assert chart.frames == ["claim_expense", "check_budget"]
    assert ("claim_expense.route", "claim_expense.review") in chart.arrows
    assert ("claim_expense.ask_amount", "claim_expense.ask_amount", "failed") in chart.arrows
    catalog = Read(place.cli("graph", STARTERS / "definitions/investigate.yml").stdout)
    assert {("hypothesize", "experiment"), ("done", "end")} < catalog.arrows


def test_a_wrong_name_or_a_broken_file_is_explained(place):
    place.define("book.yml", "steps: [{id: a, prompt: x}]")
    place.define("bad.yml", "steps:\n  - {id: a, run: x, needs: [b]}")
    assert "Did you mean 'book'?" in place.cli("graph", "bok", code=1).stderr
    assert "bad.yml:2: 'a' needs 'b'" in place.cli("graph", "bad", code=1).stderr
    assert "no file gone.yml" in place.cli("graph", "gone.yml", code=1).stderr
