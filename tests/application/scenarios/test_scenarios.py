"""`waypost test`. A line that ends in `# error: WORDS` must get that report."""

import json
import re
from random import Random
from textwrap import dedent

import pytest

from tests.domain.workflow.random_graphs import playbook
from tests.fixtures.language import define_feature
from tests.fixtures.scenarios import play

MARK = re.compile(r" +# (error|warning): (.*)")
BOOK = """
    inputs: {strict: {type: boolean, default: false}}
    steps:
      - {id: plan, prompt: Plan it., returns: {type: array, items: {type: string}}}
      - id: build
        for_each: steps.plan.output
        timeout: 1h
        steps:
          - {id: code, prompt: "Write {{ item }}.", verify: lint}
          - {id: test, run: make, timeout: 1m, on_failure: {goto: code, max: 1}}
      - {id: count, run: wc, returns: {type: integer}}
      - {id: big, value: steps.count.output > 9}
      - {id: docs, prompt: Document it., required: false, skipConditions: [internal]}
      - {id: review, prompt: Show it., approval: {when: inputs.strict}}
      - {id: pause, wait: 1d}
      - {id: ship, ask: "Ship {{ run.task }}?", options: ["true", "false"]}
      - {id: why, ask: "Why not?", when: steps.ship.output == 'false'}
    """
TAIL = "count, big, docs, review, pause, ship"


def reports(place, text, book=BOOK):
    """The suite, once its reports have been held to the marks."""
    place.define("book.yml", book)
    lines = dedent(text).strip("\n").splitlines()
    lines = ["playbook: book", "scenarios:"] * lines[0].startswith("-") + lines
    file = place.folder / "cases.yml"
    file.write_text("\n".join(MARK.sub("", line) for line in lines), "utf-8")
    suite = play(place, file)
    marks = [(n, *m.groups()) for n, line in enumerate(lines, 1) if (m := MARK.search(line))]
    problems = [*suite.problems, *(p for result in suite.results for p in result.problems)]
    found = sorted((p.line, p.severity, p.message) for p in problems)
    assert [each[:2] for each in found] == [mark[:2] for mark in marks], found
    for (*_, message), (*_, words) in zip(found, marks, strict=True):
        assert words in message
    assert suite.ok == all(severity != "error" for _, severity, _ in marks)
    return suite


def test_the_command_reports_paths_and_untaken_steps_and_touches_nothing(place):
    define_feature(place)
    place.define("open-a-pr.yml", "inputs: {title: }\nsteps: [{id: open, run: touch opened}]")
    path = ["plan", "code", "test", "code", "test", "logic", "ship"]
    steps = {"plan": {"output": ["one"]}, "test": [{"result": "failed"}, {}]}
    scenario = {"name": "Red", "inputs": {"slug": "tides"}, "expect": {"path": path}}

    def test(answer, code):
        scenarios = [scenario | {"steps": steps | {"ship": {"answer": answer}}}]
        (place.folder / "a.json").write_text(
            json.dumps({"playbook": "feature", "scenarios": scenarios})
        )
        before = set(place.folder.rglob("*"))
        said = place.json("test", "a.json", "--store=postgresql:///unused", code=code)
        assert set(place.folder.rglob("*")) == before
        return said["ok"], [(s["name"], s["ok"], s["path"]) for s in said["scenarios"]], said

    *kept, said = test("keep", code=0)
    assert (kept, said["untaken"]) == ([True, [("Red", True, path)]], ["security", "pr.open"])
    *opened, said = test("pr", code=1)
    assert (opened, said["untaken"]) == (
        [False, [("Red", False, [*path, "pr.open"])]],
        ["security"],
    )
    assert "a.json:1: error: After 'ship'" in place.cli("test", "a.json", code=1).stdout


def test_every_way_that_a_step_can_go(place):
    suite = reports(
        place,
        f"""
        - name: What is left out goes well
          task: tides
          expect:
            path: [plan, {TAIL}]
            outputs: {{plan: [], count: 0, big: false, ship: "true"}}
            prompts: {{ship: "Ship tides?"}}
            outcome: success
        - name: A list has one entry a visit, across items
          steps: {{plan: {{output: [a, b]}}, test: [{{}}, {{exit_code: 2}}], count: {{output: 10}}}}
          expect:
            path: [plan, code, test, "code[2]", test, code, "test[2]", {TAIL}]
            outputs: {{big: true}}
            prompts: {{code: Write b., "code[1]": [Write, a.]}}
        - name: A failed check hands the step out again
          steps: {{plan: {{output: [a]}}, code: [{{check: failed}}, {{note: Done}}]}}
          expect: {{path: [plan, code, code, test, {TAIL}], outputs: {{code: Done}}}}
        - name: Nobody answers at a max
          steps: {{plan: {{output: [a, b]}}, "test[2]": {{timed_out: true}}}}
          expect: {{path: [plan, code, test, code, test, code, test], outcome: waiting}}
        - name: A person allows one more try, and then no more
          steps:
            plan: {{output: [a]}}
            test:
              - {{result: failed}}
              - {{result: failed, at_max: approve}}
              - {{result: failed, at_max: reject}}
          expect: {{path: [plan, code, test, code, test, code, test], outcome: failure}}
        - name: An item runs out of time
          steps: {{plan: {{output: [a, b]}}, build: [{{}}, {{timed_out: true}}]}}
          expect: {{path: [plan, code, test], outcome: failure}}
        - name: A command prints what does not fit
          steps: {{count: {{output: many}}}}
          expect: {{path: [plan, count], outcome: failure}}
        - name: A gate is rejected once
          inputs: {{strict: true}}
          steps: {{review: [{{answer: reject}}, {{answer: approve}}], docs: {{result: skipped}}}}
          expect: {{path: [plan, count, big, review, review, pause, ship], outcome: success}}
        - name: A question is answered
          context: internal
          steps: {{ship: {{answer: false}}, why: {{answer: Too soon}}}}
          expect: {{path: [plan, count, big, review, pause, ship, why], outputs: {{why: Too soon}}}}
        - name: A question is refused
          steps: {{ship: {{answer: false}}, why: {{result: failed}}}}
          expect: {{outcome: failure}}
        - name: A step is left failed
          steps: {{docs: {{result: failed}}}}
          expect: {{path: [plan, {TAIL}], outcome: failure}}
        """,
    )
    assert (len(suite.results), suite.untaken()[0].untaken) == (11, [])


def test_a_released_playbook_has_scenarios_too(place):
    book = "steps: [{id: 1, prompt: x}, {id: 'b[1]', prompt: x, on_failure: {goto: 1}}]"
    text = """
        - {name: a, expect: {path: [1, "b[1]"], outcome: success, prompts: {1: x}}}
        - {name: b, steps: {"b[1]": [{result: failed}]}, expect: {path: [1, "b[1]", 1, "b[1]"]}}
        - {name: c, steps: {1: {result: failed}}, expect: {outcome: failure}}
        """
    reports(place, text, book)


def test_parallel_steps_are_taken_in_the_written_order(place):
    book = """
        steps:
          - id: all
            for_each: [1, 2]
            parallel: true
            steps: [{id: a, run: x, on_failure: a}, {id: b, prompt: x, read_only: true}]
        """
    text = """
        - name: a
          steps: {a: [{result: failed}, {}, {}]}
          expect: {path: ["a[1]", "a[1]", "b[1]", "a[2]", "b[2]"]}
        """
    reports(place, text, book)


CASES = {
    "expectations that are not met": """
        - name: a
          expect:
            path:
              - plan
              - code  # error: After 'plan' (step 1) the run took 'count', where 'code' was expected
            outcome: failure  # error: The outcome is success, not failure.
            outputs:
              count: false  # error: is 0, not false
              test: x  # error: has not ended
            prompts:
              plan: Build  # error: lacks "Build". It is "Plan it."
              code: x  # error: never came to it
        - {name: b, expect: {path: []}}  # error: At the start the run took 'plan'
        - name: c
          steps: {plan: {output: [a]}, test: {result: failed}}
          expect: {outcome: success}  # error: 'test[1]' has reached its `max`
        - name: d
          steps: {count: {exit_code: 3}}
          expect:
            path: [plan, count, big]  # error: took no step, where 'big' was expected
            outcome: success  # error: exited with 3
        """,
    "what a run would refuse": """
        - name: a
          inputs: {strcit: true}  # error: did you mean strict?
        - name: b
          steps:
            plan:
              output: [1]  # error: $[0]: 1 is not of type 'string'
        - name: c
          mode: enforce
          steps:
            plan: {result: skipped}  # error: 'plan' is required
        - name: d
          steps: {plan: {output: [a]}, code: {check: failed}}  # error: The run does not end
        """,
    "entries that say nothing": """
        - name: a
          steps:
            test: {result: failed}  # warning: never came to 'test'
            plan:
              - {}
              - {result: failed}  # warning: has 2 entries, and was taken once
        """,
    "entries that their steps have no use for": """
        - name: a
          steps:
            pln: {}  # error: Did you mean 'plan'?
            plan[1]: {}  # error: It has no items.
            code[0]: {}  # error: Write 'code[1]'.
            build: {result: failed}  # error: such as 'code'
            plan: {answer: approve}  # error: nobody answers it
            code: {exit_code: 1}  # error: Write `check: failed`.
            test: {result: passed, exit_code: 1}  # error: cannot have passed
            count: {result: skipped}  # error: only its `when`
            big: {output: 1}  # error: The playbook decides that.
            docs: {check: failed}  # error: has no `verify`
            review: {answer: maybe}  # error: `approve` or `reject`
            pause: {timed_out: true}  # error: has no `timeout`
            ship: {answer: later}  # error: Its options: true, false.
            why: {at_max: approve}  # error: has no `max`
        - name: b
          expect:
            path: [plan, build]  # error: A path holds no groups.
            outputs: {cont: 1}  # error: Did you mean 'count'?
        """,
    "wrong keys and values": """
        - {name: a, expct: {outcome: failure}}  # error: Did you mean 'expect'?
        - {name: b, expect: {result: failure}}  # error: Did you mean 'outcome'?
        - {name: c, steps: {review: {approve: false}}}  # error: Did you mean 'answer'?
        - {name: d, steps: {test: failed}}  # error: such as {output: VALUE}
        - {name: e, steps: {test: [{result: red}]}}  # error: expected 'passed', 'failed' or
        - {name: f, expect: {path: plan}}  # error: expected a list of steps
        - {name: g, inputs: {strict: .nan}}  # error: is not a JSON value
        - {steps: {}}  # error: name: this key is required
        - Just words  # error: expected keys and values
        - {name: One, and two}  # error: put that text in quotes
        - {name: h, expect: {outcome: }}  # error: is empty
        - {name: i, steps: {plan: {output: }}}  # error: would be refused
        """,
    "an unknown playbook": """
        playbook: BOK  # error: Did you mean 'book'?
        scenarios: [{name: a}]
        """,
    "an empty file": "#  # error: This holds no scenarios.",
    "no scenarios": """
        playbook: book
        scenarios: []  # error: at least one entry
        """,
    "a misplaced key": """
        playbook: book
        scenarios: [{name: a}]
        expect: {outcome: failure}  # error: Unknown key 'expect'. Keys here
        """,
    "a playbook in place of scenarios": "steps: [{id: a, prompt: x}]  # error: This is a playbook.",
}


@pytest.mark.parametrize("name", CASES)
def test_each_mistake_is_told_at_its_line(place, name):
    reports(place, CASES[name])


def test_an_output_is_asked_for_where_an_empty_one_would_not_fit(place):
    book = """
        steps:
          - {id: a, prompt: x, returns: {required: [ok], properties: {ok: {enum: [yes, no]}}}}
          - {id: b, run: x, returns: {type: array, minItems: 1}}
        """
    text = """
        - {name: a}  # error: Give 'b' an `output`.
        - {name: b, steps: {b: {output: [1]}}, expect: {outputs: {a: {ok: yes}, b: [1]}}}
        """
    reports(place, text, book)


def test_a_folder_is_searched_and_a_playbook_beside_its_scenarios_comes_first(place):
    place.define("book.yml", "steps: [{id: far, prompt: x}]")
    place.define("broken.yml", "steps:\n  - {id: a, run: x, needs: [b]}")
    (folder := place.folder / "draft").mkdir()
    (folder / "book.yml").write_text("steps: [{id: near, prompt: x}, {id: b, run: x, when: false}]")
    for name, named in (("a", "book"), ("b", "../.waypost/definitions/book.yml"), ("c", "broken")):
        (folder / f"{name}.yml").write_text(f"playbook: {named}\nscenarios: [{{name: {name}}}]")
    suite = play(place, folder, folder / "a.yml", place.definitions, folder / "gone.yml")
    assert [result.path for result in suite.results] == [["near"], ["far"]]
    assert [each.untaken for each in suite.untaken()] == [["b"], []]
    broken, empty, gone = (problem.message for problem in suite.problems)
    assert "broken.yml:2: 'a' needs 'b'" in broken
    assert ("No scenario" in empty, "No such file" in gone, suite.ok) == (True, True, False)


def test_any_playbook_can_be_played_until_it_ends_or_waits(place):
    (file := place.folder / "any.yml").write_text("playbook: book\nscenarios: [{name: a}]")
    outcomes = []
    for seed in range(60):
        book, inner = playbook(Random(seed))
        place.define("book.json", book), place.define("inner.json", inner)
        for result in play(place, file).results:
            assert result.problems == [], seed
            outcomes.append(result.outcome)
    assert len(outcomes) > 30 and set(outcomes) == {"success", "failure", "waiting"}
