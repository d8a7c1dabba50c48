import re
import sqlite3
from contextlib import closing

import pytest

from tests.fixtures.consoles import MARKUP, fits, violations
from tests.fixtures.histories import Team, crowd
from tests.fixtures.playbooks import Lead, define
from tests.fixtures.project import ROOT, shared
from tests.fixtures.servers import in_process

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll(".graph text, .chart text")]
  .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""

WHERE = """(quote, words) => words.map((word) => {
  const range = new Range(), at = quote.firstChild.data.indexOf(word);
  range.setStart(quote.firstChild, at), range.setEnd(quote.firstChild, at + word.length);
  return range.getBoundingClientRect().x;
})"""


@pytest.fixture
def report(browser, place):
    """Write the report and open it. It may log no error, and load nothing but itself."""
    page, heard = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda message: heard.append(message.text))
    page.on("pageerror", heard.append)
    page.on("request", lambda sent: sent.is_navigation_request() or heard.append(sent.url))

    def write(*arguments):
        assert in_process(place, "report", place.folder / "report.html", *arguments).exit_code == 0
        page.goto((place.folder / "report.html").as_uri())
        return page

    yield write
    page.close()
    assert heard == []


def test_three_runs_can_be_read_by_keyboard_in_both_themes_and_on_a_phone(place, report):
    team = Team(place)
    team.ship("Add an export", fails=2, skip="Nothing to tell")
    team.ship(plan=900, build=9)
    team.ship(stop="build", outcome="abandoned")
    page = report()
    assert page.locator("h2").first.inner_text() == "Findings"
    headlines = [finding.headline.replace("'", "") for finding in team.stats().findings]
    assert page.locator(".findings h3 a").all_text_contents() == headlines
    assert "unknown" in page.locator(".figures > div", has_text="Cost").inner_text()
    assert (page.locator(".track[d]").count(), page.locator(".path.astray").count()) == (8, 1)
    assert page.locator(".chart .whisker").count() == 3
    assert page.get_by_label("0 claimed, 0 observed, 4 verified").is_visible()

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.locator(".node", has_text="document").hover()
    assert page.locator(".path:not(.faded)").count() == 2
    page.mouse.move(0, 0)
    run = page.locator(".runs details", has_text="Add an export")
    run.locator("summary").press("Enter")
    assert run.get_by_text("Nothing to tell").is_visible()
    assert violations(page) == []

    page.set_viewport_size({"width": 390, "height": 800})
    assert fits(page) and page.evaluate(SMALLEST_TEXT) >= 11
    assert page.locator(".graph").evaluate("graph => graph.scrollWidth <= graph.clientWidth")


def test_long_names_differ_and_a_right_to_left_note_reads_as_written(place, report):
    names = [f"collect_evidence_from_the_payments_service_{r}" for r in ("eu_west", "us_east")]
    define(place, *names, "مراجعة")
    agent = Lead(place.open())
    agent.close(), agent.close(note="أصلحنا الخطأ (SHOP-12) وأضفنا اختبارا")
    page = report()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator(".node .title").all_text_contents()[1:3] == names and fits(page)
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
    assert page.locator(".forks h4, .forks bdi, .steps th:has(bdi)").evaluate_all(cut) == 0
    page.locator(".runs summary").click()
    note = page.locator(".quote", has_text="SHOP-12")
    first, middle, last = note.evaluate(WHERE, ["أصلحنا", "SHOP", "وأضفنا"])
    assert first > middle > last and "مراجعة" not in note.text_content()


def test_fifty_action_types_stay_readable_and_the_page_stays_small(place, report):
    crowd(place.open(), runs=1_000, types=50)
    page = report()
    assert (page.locator(".node").count(), page.locator(".steps tbody tr").count()) == (26, 50)
    assert page.locator(".path").count() < 50 and "26 rarer steps" in page.content()
    assert page.locator(".versions tbody tr").count() == 2 == 1 + page.locator(".edit").count()
    assert fits(page) and (place.folder / "report.html").stat().st_size < 400_000


def test_users_text_stays_text_and_can_be_left_out(place, report):
    app = place.open(actor=MARKUP)
    place.define(
        "odd.json",
        {"name": MARKUP, "description": MARKUP, "steps": [{"id": MARKUP, "prompt": "."}]},
    )
    run_id = app.playbooks.select("odd", task="Private \u202e" + MARKUP + "x" * 999).run_id
    app.playbooks.skip_step(run_id, MARKUP)
    page = report()
    assert page.locator("#mine").count() == 0 and "\u202e" not in page.content()
    assert page.locator(".node .title").nth(1).text_content() == MARKUP
    assert f"“{MARKUP}”" in page.locator("[data-topic=skipped]").text_content()
    assert "Private" in page.content() and fits(page)
    assert "Private" not in report("--recent", 0).content()


def test_real_traces_give_findings_and_a_graph(place, report):
    place.cli("import", shared("traces/tau_airline.train.csv"), "--name", "airline")
    page = report("airline")
    assert "book_reservation" in page.locator("[data-topic=risky] h3").inner_text()
    assert (page.locator(".node").count(), page.locator(".astray").count()) == (17, 0)
    colours = """all => all.map(bar =>
      [bar.parentNode.firstChild.textContent.split(/[:,]/)[0],
       getComputedStyle(bar.firstChild).fill])"""
    visits = {tuple(each) for each in page.locator(".strip .tint:not(.t0)").evaluate_all(colours)}
    assert len(visits) == len(dict(visits)) == len({colour for _, colour in visits}) > 1
    assert fits(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert fits(page) and page.evaluate(SMALLEST_TEXT) >= 9.5
    shown = place.cli("stats").stdout
    assert re.search(r"Outcomes: \d+ succeeded, \d+ failed. Cost: unknown", shown)


def test_a_damaged_run_is_a_warning_on_the_page(place, report):
    team = Team(place)
    broken, _ = team.ship(), team.ship()
    with closing(sqlite3.connect(place.store)) as store, store:
        for (trigger,) in store.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            store.execute(f"DROP TRIGGER {trigger}")
        where = "originator_id = ? AND originator_version = 4"
        store.execute(f"UPDATE stored_events SET state = x'7b' WHERE {where}", (broken,))
    page = report()
    assert broken in page.get_by_label("Warnings").inner_text()
    assert page.locator(".state").all_text_contents() == ["succeeded", "damaged"]


def test_the_documented_commands_run_and_an_empty_project_gets_no_store(place):
    text = (ROOT / "docs" / "statistics.md").read_text("utf-8")
    commands = re.findall(r"^waypost ((?:stats|report)[^#\n]*)", text, re.MULTILINE)
    assert place.json("report", "new/empty.html")["runs"] == 0
    assert "No runs yet" in (place.folder / "new" / "empty.html").read_text("utf-8")
    assert not place.store.exists()
    Team(place).ship()
    assert len([place.cli(*command.split()) for command in commands]) == 2


def test_a_report_replaces_no_other_kind_of_file_and_says_why_it_cannot_write(place):
    notes = place.folder / "notes.txt"
    notes.write_text("mine")
    assert "not replaced" in place.cli("report", notes, code=1).stderr
    assert "cannot be written" in place.cli("report", notes / "a.html", code=1).stderr
    assert notes.read_text() == "mine"
