"""The pages on scenarios and expressions say what happens."""

import json
import re

from ruamel.yaml import YAML

from tests.e2e.test_doc_examples import blocks
from tests.fixtures.project import ROOT
from tests.fixtures.scenarios import play
from tests.fixtures.surveys import problems


def test_the_scenarios_page_shows_what_the_commands_print(place):
    book, scenarios = blocks(page := "docs/scenarios.md", "yaml")
    place.define("change.yml", book)
    assert "Name a file of scenarios" in place.cli("test", code=2).stderr
    place.define("../scenarios/change.yml", scenarios)
    assert ["$ waypost test\n" + place.cli("test").stdout] == blocks(page, "console")
    assert [place.cli("graph", "change").stdout] == blocks(page, "mermaid")


def test_each_value_on_the_expressions_page_is_what_a_run_computes(place):
    [written] = blocks(page := "docs/expressions.md", "yaml")
    examples = (ROOT / page).read_text("utf-8").partition("## Syntax")[2].replace(r"\|", "|")
    rows = re.findall(r"^\| `(.*?)` \| `(.*?)` \|", examples, re.M)
    assert len(rows) == examples.count("\n| `") > 20
    book = YAML(typ="safe").load(written)
    for n, (source, _) in enumerate(rows):
        book["steps"].append(
            {"id": f"v{n}", "value": source if "{{" in source else f"{{{{ {source} }}}}"}
        )
    place.define("book.json", book)
    triage = {"files": ["a.py", "b.py"], "risky": False}
    scenario = {
        "name": "The page",
        "steps": {"triage": {"output": triage}, "count-tests": {"output": 2}},
        "expect": {
            "outputs": {f"v{n}": json.loads(value) for n, (_, value) in enumerate(rows)},
            "prompts": {"cover": "2. Write a test for b.py."},
        },
    }
    cases = place.define("../cases.json", {"playbook": "book", "scenarios": [scenario]})
    suite = play(place, cases)
    assert (problems(place), suite.problems, suite.results[0].problems) == ([], [], [])
