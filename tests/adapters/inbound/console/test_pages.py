import re
from random import Random

from tests.fixtures.consoles import Visitor, words
from tests.fixtures.every_kind import HANDLERS, SECRET, converse, every_kind
from tests.fixtures.histories import SHIP, Team
from tests.fixtures.playbooks import lead
from tests.fixtures.stores import edit_text, plain_runs
from tests.fixtures.trials import Laboratory, rates
from waypost.application.wording import duration, money, percent

BUILD = """
inputs: {slug: {type: string}}
steps:
  - {id: plan, prompt: "Plan {{ inputs.slug }}.", returns: {type: array}}
  - {id: code, for_each: steps.plan.output, parallel: true, prompt: "Write {{ item }}."}
  - {id: test, prompt: Test it., on_failure: {goto: test, max: 1}}
"""


def test_a_run_of_each_kind_has_every_page_and_none_shows_a_personal_value(place):
    runs, app = every_kind(place), place.open()
    person = Visitor(app)
    for kind, run_id in runs.items():
        state = app.runs.replay(run_id)
        events = [f"runs/{run_id}/events/{n}" for n in range(1, state.version + 1)]
        moments = [f"runs/{run_id}?at={n}" for n in range(1, state.version, 7)]
        pages = [f"runs/{run_id}/log", f"processes/{state.definition}", *moments]
        for path in pages + (events if kind == "dialogue" else events[-1:]):
            assert SECRET not in (page := person.get(path)) and "sealed" not in page
        timeline = person.read(f"runs/{run_id}")
        assert all(step in timeline for step in state.completed), kind
    assert "5 runs" in person.read("runs")


def test_a_conversation_that_is_handed_to_a_person_is_in_the_inbox_without_its_reason(place):
    converse(place)
    dialogues = place.open(handlers=HANDLERS).dialogues
    dialogues.turn("other", [{"type": "claim_expense"}])
    run_id = dialogues.turn("other", [{"type": "handoff", "reason": SECRET}]).run_id
    person = Visitor(place.open())
    assert "The user asked for a person" in person.read()
    assert SECRET not in person.get() + person.get(f"runs/{run_id}")


def test_a_run_shows_its_inputs_items_rounds_and_cost_now_and_at_an_earlier_moment(place):
    agent, person = lead(place, BUILD, inputs={"slug": "tides"}), Visitor(place.open())
    agent.close(["ebb", "flow"], cost_usd=0.25)
    planned = len(agent.events)
    agent.app.playbooks.claim(agent.id)
    page = person.read(f"runs/{agent.id}")
    assert "slug tides" in page and "Write flow." in page and "code under way, 0 ended" in page
    lanes = re.findall(
        r'<svg class="bar open" x="([\d.]+)%" width="([\d.]+)%"', person.get(f"runs/{agent.id}")
    )
    assert [round(float(x) + float(width)) for x, width in lanes] == [100, 100]
    earlier = person.read(f"runs/{agent.id}?at={planned}")
    assert f"Event {planned} of" in earlier and "Write flow." not in earlier
    assert "Cost $0.25" in page and '["ebb", "flow"]' in page


def test_a_text_too_long_for_the_timeline_is_whole_on_its_events_page(place):
    agent, person = lead(place, "steps: [{id: a, prompt: A.}]"), Visitor(place.open())
    agent.close(note="x" * 9_000 + " the middle " + "y" * 9_000)
    assert "the middle" not in person.read(f"runs/{agent.id}")
    assert "the middle" in person.read(person.link(f"runs/{agent.id}", "Read it whole"))


def test_a_long_run_is_paged_and_each_visit_is_on_one_page(place):
    agent = lead(place, f"steps: [{{id: a, for_each: '{list(range(120))}', prompt: A.}}]")
    agent.walk()
    person = Visitor(place.open())
    pages = [person.get(f"runs/{agent.id}?page={n}") for n in (1, 2, 3)]
    listed = re.findall(r'<summary>\s*<span><bdi class="name">a\[(\d+)\]', "".join(pages))
    assert listed == [str(n) for n in range(1, 121)]
    assert "71 to 120 of 120" in person.read(f"runs/{agent.id}")


def test_a_person_ends_a_run_corrects_its_outcome_and_overwrites_nothing_unseen(place):
    agent, person = lead(place, "steps: [{id: a, prompt: A.}]"), Visitor(place.open(actor="ada"))
    path = f"runs/{agent.id}"
    late = person.form(path, "finish")
    assert "Not needed" in person.form(path, "finish")(outcome="abandoned", reason="Not needed")
    assert "Nothing was applied" in late(outcome="success")
    assert "Outcome given by a person" in person.form(path, "finish")(outcome="failure")
    assert agent.app.runs.replay(agent.id).outcome == "failure"


def test_a_person_retries_a_failed_run(place):
    agent = lead(place, "steps: [{id: a, prompt: A., on_failure: stop}]")
    agent.fail()
    assert "was reopened" in Visitor(place.open()).form(f"runs/{agent.id}", "retry")()
    assert agent.app.runs.replay(agent.id).status == "running"


def test_a_damaged_run_shows_what_is_left_and_not_what_was_forged(place):
    (run,) = plain_runs(place, 1)
    edit_text(place, run, 4, "First", "Forged")
    person = Visitor(place.open())
    page = person.read(f"runs/{run}/log")
    assert "changed or lost" in page and "A damaged event" in page and "Forged" not in page
    person.get(f"runs/{run}")


def test_a_processs_figures_are_the_command_lines_and_each_finding_leads_to_its_runs(place):
    team = Team(place)
    team.ship("Before the edit", fails=1)
    place.define("ship.yml", SHIP.replace("Build it.", "Build it well."))
    team.ship("Sent back", fails=2, build=9)
    team.ship("Skipped", skip="No", outcome="failure")
    team.ship("Left", stop="build", outcome="abandoned")
    (stats,), person = place.json("stats")["definitions"], Visitor(team.app)
    page = person.read("processes/ship")
    for label, value in (
        ("Succeeded", percent(stats["success_rate"])),
        ("Adherence", percent(stats["adherence"])),
        ("Skip rate", percent(stats["skip_rate"])),
        ("Working time", duration(stats["working_ms"])),
        ("Cost", money(stats["cost_usd"])),
    ):
        assert f"{label} {value}" in page
    for version, failed in zip(stats["by_version"], (0, 1), strict=True):
        rates = map(percent, (version["success_rate"], version["rework_rate"]))
        assert (
            f"{version['runs']} {failed} {' '.join(rates)} {duration(version['median_ms'])}" in page
        )
    assert all(f"{each['figure']} {each['measure']}" in page for each in stats["findings"])
    likeliest = place.json("priors", "ship", "--after", "test:failed")["next"][0]
    assert re.search(rf"After test fails 3 seen build {percent(likeliest['probability'])} ", page)
    markup = person.get("processes/ship").replace("&amp;", "&")
    for topic, task in {"loop": "Sent back", "skipped": "Skipped", "abandoned": "Left"}.items():
        link = re.search(rf'data-topic="{topic}".*?class="runs-link" href="(.*?)"', markup, re.S)
        assert re.search(rf" 1 run of version .* Started {task} ", person.read(link[1]))


def test_the_problems_of_check_are_shown_and_a_definition_needs_no_runs(place):
    place.define("broken.yml", "steps: [{id: one, prompt: A}, {id: one, prompt: B}]")
    place.define("odd.yml", "steps: [{id: one, prompt: A, aproval: required}]")
    person = Visitor(place.open())
    problems = place.json("check", code=1)["problems"]
    assert len(problems) == 2
    for problem in problems:
        message = problem["message"].replace("`", "")
        assert f".yml:{problem['line']} {message}" in person.read("processes")
    assert "aproval" in person.read("processes/odd") and "No runs yet" in person.read(
        "processes/odd"
    )


def test_an_experiments_page_has_its_verdict_and_an_interval_that_narrows(place):
    laboratory = Laboratory(place)
    person = Visitor(laboratory.app)
    assert "There has been no experiment" in person.read("experiments")
    _, runs = laboratory.trial(rates(0.25, 1), 200, Random(1))
    laboratory.app.experiments.start("book", str(laboratory.variant))
    waiting = laboratory.app.playbooks.select("book").run_id

    assert re.search(
        rf"book 2 under way .* book 1 stopped .* {runs} .* better", person.read("experiments")
    )
    page = person.get(person.link("experiments", "<bdi>book</bdi> 1"))
    assert laboratory.app.experiments.show("book", number=1).sentence in words(page)
    band = re.search(r'class="band" points="([^"]*)"', page)[1].split()
    heights = [float(point.partition(",")[2]) for point in band]
    assert (heights[0], heights[-1]) == (0, 100)
    assert heights[len(band) // 2] < 50, "the low end is above no difference"
    assert f"Run {waiting[:8]} has no outcome yet" in person.read("experiments/book/2")
    assert "no such experiment" in person.read("experiments/book/3", 404)
