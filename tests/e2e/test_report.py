import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from tests.fixtures.histories import Team, crowd
from tests.fixtures.project import ROOT, shared

MARKUP = "</title><b id=mine>\"bold\" & 'plain'</b> {{ 7 * 7 }}"

CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = (at) => getComputedStyle(at).backgroundColor.startsWith("rgba")
    ? behind(at.parentElement) : getComputedStyle(at).backgroundColor;
  return Math.min(...[...document.querySelectorAll("body :not(script, svg *)")]
    .filter((at) => [...at.childNodes].some((node) => node.nodeValue?.trim()))
    .map((at) => light(getComputedStyle(at).color) / light(behind(at)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def report(browser, place):
    """Write the report and open it. It may log no error, and load nothing but itself."""
    page, heard = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda message: heard.append(message.text))
    page.on("pageerror", heard.append)
    page.on("request", lambda sent: sent.is_navigation_request() or heard.append(sent.url))

    def write(*arguments):
        place.cli("report", "report.html", *arguments)
        page.goto((place.folder / "report.html").as_uri())
        return page

    yield write
    page.close()
    assert heard == []


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_three_runs_lead_with_findings_and_can_be_read_by_keyboard(place, report):
    team = Team(place)
    team.ship("Add an export", fails=2, skip="Nothing to tell")
    team.ship(plan=900, build=9)
    team.ship(stop="build", outcome="abandoned")
    page = report()
    assert page.locator("h2").first.inner_text() == "Findings"
    headlines = [finding.headline.replace("'", "") for finding in team.stats().findings]
    assert page.locator(".findings h3 a").all_text_contents() == headlines
    assert "unknown" in page.locator(".figures > div", has_text="Cost").inner_text()
    assert (page.locator(".track[d]").count(), page.locator("g.astray").count()) == (8, 2)
    assert page.locator(".chart .whisker").count() == 3
    assert page.get_by_label("0 claimed, 0 observed, 4 verified").is_visible()

    assert page.evaluate(CONTRAST) >= 4.5
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    assert page.evaluate(CONTRAST) >= 4.5

    for key in ["Tab"] * (len(headlines) + 1) + ["ArrowDown"] * 4:
        page.keyboard.press(key)
    traced = page.locator(".node.traced > bdi").all_text_contents()
    assert traced == ["build", "test", "document", "review"]
    counts = [count.bounding_box() for count in page.locator("text.traced").all()]
    assert len({(box["x"], box["y"]) for box in counts}) == 4
    run = page.locator(".runs details", has_text="Add an export")
    run.locator("summary").press("Enter")
    assert run.get_by_text("Nothing to tell").is_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    assert fits(page)


def test_fifty_action_types_stay_readable_and_the_page_stays_small(place, report):
    crowd(place.open(), runs=1_000, types=50)
    page = report()
    assert page.locator(".node").count() == 52
    assert page.locator(".graph g:visible").count() <= 51 + 24 < page.locator(".graph g").count()
    assert (page.locator(".versions li").count(), page.locator(".chart .edit").count()) == (2, 1)
    off_by = page.evaluate("""() => {
      const last = [...document.querySelectorAll(".graph tr")].at(-1).getBoundingClientRect();
      return last.bottom - document.querySelector(".graph svg").getBoundingClientRect().bottom;
    }""")
    assert abs(off_by) < 1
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
    assert page.locator(".node > bdi").nth(1).text_content() == MARKUP
    assert f"“{MARKUP}”" in page.locator("[data-topic=skipped]").text_content()
    assert "Private" in page.content() and fits(page)
    assert "Private" not in report("--recent", 0).content()


def test_real_traces_give_findings_and_a_graph(place, report):
    place.cli("import", shared("traces/tau_airline.train.csv"), "--name", "airline")
    page = report("airline")
    assert "book_reservation" in page.locator("[data-topic=risky] h3").inner_text()
    assert (page.locator(".node").count(), page.locator("g.astray").count()) == (17, 0)
    colours = "all => all.map(i => [i.title.split(':')[0], getComputedStyle(i).backgroundColor])"
    visits = {tuple(each) for each in page.locator(".strip i:not(.t0)").evaluate_all(colours)}
    assert len(visits) == len(dict(visits)) == len({colour for _, colour in visits}) > 1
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
    assert page.locator(".state").all_text_contents() == ["success", "damaged"]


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
