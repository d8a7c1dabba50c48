"""The console in a real browser, with one server for all tests and agents at work meanwhile."""

import signal
from contextlib import ExitStack
from threading import Event, Thread
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.fixtures.consoles import MARKUP, console, fits, violations
from tests.fixtures.git import Repo
from tests.fixtures.histories import Team
from tests.fixtures.playbooks import Lead
from tests.fixtures.project import Place, of_type

CHANGE = """
steps:
  - {id: fix, prompt: Fix it., verify: {files: [tax.py]}}
  - {id: docs, prompt: Write it down.}
  - {id: review, prompt: Show it., approval: required}
"""

MOP = "steps: [{id: mop, prompt: Mop.}]"

expect.set_options(timeout=30_000)


class Office(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.place = place = self.enter_context(Place(folder))
        place.define("change.yml", CHANGE)
        place.define("chore.yml", "steps: [{id: sweep, prompt: Sweep.}]")
        place.define("broken.yml", "steps: [{id: a, prompt: A}, {id: a, prompt: B}]")
        self.failed = Team(place).ship("Tuesday's", fails=1, skip="No", outcome="failure")
        self.repo = Repo.create(folder, {"tax.py": "RATE = 5\n", ".gitignore": ".waypost/\n"})
        self.app, self._stopped = place.open(actor="agent"), Event()
        self.app.experiments.start("chore", str(place.define("../mop.yml", MOP)))
        self.start()
        (chores := Thread(target=self._do_chores, args=[place.open(actor="cleaner")])).start()
        self.callback(chores.join)
        self.callback(self._stopped.set)

    def start(self, port=0):
        serving = console(self.place.folder, "--actor", "ada", port=port)
        self.server, self.address = self.enter_context(serving)
        self.root = self.address.partition("?")[0]

    def at_review(self, task):
        agent = Lead(self.app, "change", task=task)
        self.repo.write({"tax.py": f'def rate():\n    """For {agent.id}."""\n    return 7  # %\n'})
        agent.close(), agent.skip("Obvious"), agent.close(note=f"Please look. {MARKUP}")
        return agent

    def _do_chores(self, app):
        while not self._stopped.wait(1):
            Lead(app, "chore").close()


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with Office(tmp_path_factory.mktemp("office")) as office:
        yield office


@pytest.fixture
def page(browser, office):
    """Signed in. It may raise no error, break no policy and ask no other site for anything."""
    page, heard = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda said: "Failed to load" in said.text or heard.append(said.text))
    page.on("pageerror", heard.append)
    page.on("request", lambda sent: sent.url.startswith(office.root) or heard.append(sent.url))
    page.goto(office.address)
    yield page
    page.close()
    for run in office.app.runs.listing("change", open_only=True).runs:
        office.app.runs.finish(run.run_id, "abandoned")
    assert heard == []


def test_a_wait_appears_by_itself_and_is_approved_by_keyboard(office, page):
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert "key" not in page.url
    agent = office.at_review("Raise the tax")
    expect(page.locator(".diff ins .keyword").first).to_have_text("def")
    assert page.title().startswith("(1) ") and page.locator("#mine").count() == 0
    for _ in range(20):
        if not page.locator("textarea:focus").count():
            page.keyboard.press("Tab")
    page.keyboard.type("Fine by me")
    office.at_review("A later one")
    expect(page.locator("#queue li")).to_have_count(2)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("The files have changed")
    page.get_by_role("button", name="Approve").press("Enter")
    expect(page.locator("#question-title")).to_have_text("A later one")
    assert [event.comment for event in of_type(agent.events, "ApprovalGranted")] == ["Fine by me"]


def test_a_question_stays_on_the_screen_when_a_colleague_answers_it(office, page):
    first, second = office.at_review("The first"), office.at_review("The second")
    page.reload()
    first.answer()
    expect(page.locator("#outdated")).to_contain_text("agent has already approved review")
    expect(page.locator("#question-title")).to_have_text("The first")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was applied")
    assert not of_type(second.events, "ApprovalGranted")


def test_filters_and_stepping_back_have_addresses_and_a_run_follows_its_agent(office, page):
    agent = Lead(office.app, "change", task="Watch this one")
    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_label("Search").press_sequentially("watch")
    expect(page).to_have_url(f"{office.root}runs?q=watch")
    page.get_by_role("link", name="Watch this one").click()
    page.locator(".visits summary").click()
    agent.close(note="Half way")
    expect(page.locator(".node.open")).to_contain_text("docs")
    expect(page.locator(".quote", has_text="Half way")).to_be_visible()
    page.get_by_role("slider").press("Home")
    expect(page).to_have_url(f"{office.root}runs/{agent.id}?at=1")
    expect(page.get_by_text("No step has begun")).to_be_visible()
    page.keyboard.press("End")
    expect(page.locator(".node.passed")).to_contain_text("fix")


def test_every_page_fits_a_phone_and_axe_finds_nothing_serious_in_either_theme(office, page):
    office.at_review(MARKUP + "x" * 300)
    run = f"runs/{office.failed}"
    paths = ["", "runs", run, f"{run}/log", f"{run}/events/3", "processes", "processes/ship", "no"]
    paths += ["experiments", "experiments/chore/1"]
    for n, path in enumerate([*paths, "", run, "signed out"]):
        if path == "signed out":
            page.context.clear_cookies()
        page.emulate_media(color_scheme="dark" if n % 2 or n == len(paths) else "light")
        page.goto(office.root + path)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        for width in (390, 1280)[:: 1 if n % 3 else -1]:
            page.set_viewport_size({"width": width, "height": 800})
            assert fits(page), (path, width)
        assert violations(page) == [], path


def test_a_page_catches_up_after_a_restart_and_its_form_still_works(office, page):
    agent = office.at_review("Before")
    page.reload()
    office.server.send_signal(signal.SIGINT)
    assert office.server.wait() == 0
    expect(page.locator("#live")).to_have_text("Reconnecting")
    office.at_review("Meanwhile")
    office.repo.write({"tax.py": f'def rate():\n    """For {agent.id}."""\n    return 7  # %\n'})
    office.start(urlsplit(office.root).port)
    expect(page.locator("#queue")).to_contain_text("Meanwhile")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Approved.")).to_be_visible()


def test_a_timer_fires_while_only_the_console_is_up(office, page):
    office.place.define("nap.yml", "steps: [{id: nap, wait: 1s}, {id: go, ask: 'Awake now?'}]")
    agent = Lead(office.app, "nap")
    expect(page.get_by_text("Awake now?")).to_be_visible()
    office.app.runs.finish(agent.id, "abandoned")
