"""`waypost test`. A line that ends in `# error: WORDS` must get that report."""

import json
from random import Random

from tests.domain.workflow.random_graphs import playbook
from tests.fixtures.language import define_feature
from tests.fixtures.scenario_reports import reports
from tests.fixtures.scenarios import play

TAIL = "count, big, docs, review, pause, ship"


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
