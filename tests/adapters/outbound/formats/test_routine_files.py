import pytest

from waypost import InvalidInput

pytestmark = pytest.mark.usefixtures("patient_bridge")


def survey(place):
    return place.open().workspace.library.survey()


def problems(place):
    return [(p.severity, p.line, p.message) for p in survey(place).problems]


def test_a_routine_is_named_by_its_file_and_documentation_is_passed_over(place):
    place.define(
        "pottery/fire_mugs.yaml",
        """\
        name: Fire some mugs
        type: skilling
        notes: [one, two]
        locations: {kiln: {x: 1}}
        config: {ware: Clay mug, x: 12, repeat_until_max_iterations: 9}
        steps:
          - {id: 7, action: GOTO, args: "${x} 40 0", phase: 1, on_failure: {retry: 2}}
          - {id: 7b, action: TAKE, args: "${ware|underscore}", await_condition: "has_item:${ware}"}
          - {action: WAIT, args: 1500, notes: {any: thing}, validated: true}
          - {id: 2, action: SHELVE, repeat: 4, repeat_until: "no_item:${ware}", delay_after: 5}
          - {tool: click_text, args: "${ware}", location: kiln, delay_ms: 6, on_failure: Abort}
        loop: {enabled: true, start_step: 2, max_iterations: 3, stop_conditions: inventory_full}
        """,
    )
    found = survey(place)
    assert found.problems == []
    script = found.found["fire_mugs"].definition
    go, take, wait, shelve, click = script.steps
    assert list(script.positions) == ["7", "7b", "3", "2", "5"]
    assert (go.line, go.stage, go.retries, go.aborts) == ("GOTO 12 40 0", "1", 2, True)
    assert (take.line, take.condition) == ("TAKE Clay_mug", "has_item:Clay mug")
    assert (take.timeout_ms, take.aborts, wait.line, wait.timeout_ms) == (30_000, False, "", 1_500)
    assert (shelve.repeat, shelve.until.most, shelve.delay_after_ms) == (1, 9, 5)
    assert (click.line, click.delay_after_ms, click.aborts) == ("CLICK_DIALOGUE Clay mug", 6, True)
    loop = script.parts[0].outer
    assert (loop.first, loop.most, loop.conditions) == (3, 3, ("inventory_full",))
    assert script.outline.suggested["5"] == ("END", "2")


@pytest.mark.parametrize(
    ("line", "severity", "words"),
    [
        ("  - {action: B, await_condition: 'has_itme:Egg'}", "error", "has_item:Name"),
        ("  - {action: B, repeat_until: 'plane:${floor}'}", "error", "plane:N"),
        ("  - {action: B, skip_if: 'no_item_in_bank:Egg'}", "error", "bank"),
        ('  - {action: B, args: "one\\ntwo"}', "error", "line break"),
        ("  - {action: B, args: {a: 1}}", "error", "args is text"),
        ("  - {action: B, timeout_ms: soon}", "error", "timeout_ms"),
        ("  - {action: B, timeout_ms: 0}", "error", "above 0"),
        ("  - {action: B, repeat: -1}", "error", "repeat"),
        ("  - {description: nothing to do}", "error", "needs an `action`"),
        ("  - {mcp_tool: click_widget}", "error", "widget_id or text"),
        ("  - {mcp_tool: equip_item, args: {name: Axe}}", "warning", "lacks the tool 'equip_item'"),
        ("  - {action: B, on_failure: shrug}", "warning", "will continue"),
        ("  - {action: B, args: '${nothing}'}", "warning", "stays as written"),
        ("  - {action: B, await_conditon: idle}", "warning", "Did you mean 'await_condition'"),
        ("  - {id: 1, action: B}", "warning", "'1#2'"),
        ("loop: {enabled: true, repeat_from_step: 9}", "error", "'9' is no step"),
        ("loop: {enabled: true, stop_conditions: [sleepy]}", "error", "not a condition"),
        ("loop: {stop_conditions: [idle]}", "warning", "enabled: true"),
        ("loop: {inner: {enabled: true, exit_conditions: idle, on_exit: x}}", "error", "goto_step"),
        ("chain: [other.yml]", "error", "not both"),
    ],
)
def test_a_fault_is_reported_on_its_line(place, line, severity, words):
    place.define("chore.yml", f"steps:\n  - action: A\n{line}\n")
    assert any(p[:2] == (severity, 3) and words in p[2] for p in problems(place)), problems(place)
    assert ("chore" in survey(place).found) == (severity == "warning")


def test_tables_checklists_and_playbooks_are_not_routines(place):
    place.define("widgets.yaml", "name: Widget ids\nwidgets: {bank: 786433}\n")
    place.define("by_hand.yaml", "name: By hand\nmanual_steps: [{action: Open the door}]\n")
    place.define("book.yaml", "steps: [{id: a, prompt: Think., action: anything}]\n")
    found = survey(place)
    assert {n: f.definition.kind for n, f in found.found.items()} == {"book": "playbook"}
    assert [problem.message[:20] for problem in found.problems] == ["Unknown key 'action'"]


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("absent.yml", "does not exist"),
        ("../../outside.yml", "is outside"),
        ("master.yml", "leads back"),
        ("table.yml", "is not a routine"),
    ],
)
def test_a_bad_link_in_a_chain_is_reported_on_its_line(place, link, words):
    (place.folder / "outside.yml").write_text("steps: [{action: A}]")
    place.define("table.yml", "ids: [1]")
    place.define("master.yml", f"name: All\nchain:\n  - {link}\n")
    [(severity, line, message)] = problems(place)
    assert (severity, line, words in message) == ("error", 3, True)


def test_chains_that_multiply_meet_the_limit_on_steps(place):
    place.define("level0.yml", "steps: [{action: A}]")
    for n in range(1, 8):
        place.define(f"level{n}.yml", {"chain": [f"level{n - 1}.yml"] * 12})
    found = place.open(limits={"steps": 200}).workspace.library.survey()
    assert set(found.found) == {"level0", "level1", "level2"}
    assert all("limit 'steps'" in problem.message for problem in found.problems)


def test_variables_cannot_swell_a_file_past_the_limit(place):
    steps = [{"action": "A", "args": "${big}" * 100}]
    place.define("chore.json", {"config": {"big": "x" * 100_000}, "steps": steps})
    assert "limit 'definition_bytes'" in problems(place)[0][2]


def test_a_chain_sees_an_edit_to_one_of_its_routines(place):
    place.define("one.yml", "steps: [{action: A}]")
    place.define("master.yml", "chain: [one.yml, {routine: one.yml, progress_hint: unused}]")
    library = place.open().workspace.library
    assert list(library.get("master").positions) == ["one.1", "one#2.1"]
    place.define("one.yml", "steps: [{action: Another}]")
    assert library.get("master").steps[1].line == "Another"


def test_a_folder_with_a_broken_routine_does_not_run_without_it(bench):
    bench.define("SAY a", name="tour/01")
    bench.place.define("tour/02.yml", "steps: [{action: A, skip_if: nonsense}]")
    with pytest.raises(InvalidInput, match=r"02.yml:1"):
        bench.routines.execute_routine("tour")
    assert bench.game.heard == []


def test_a_phase_is_one_stage_in_any_letter_case(place):
    place.define("chore.yml", "steps: [{action: A, phase: Bank}, {action: B, phase: 'BANK '}]")
    assert survey(place).found["chore"].definition.outline.stages == {"1": "Bank", "2": "Bank"}
