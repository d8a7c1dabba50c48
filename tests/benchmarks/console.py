"""Each page of the console at 100 runs and at 100,000, a run of 10,000 items, and how soon a
change shows in a browser. A twentieth of the runs wait, and a twentieth have stalled."""

import random
import shutil
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import httpx2
from msgspec.structs import replace

from tests.benchmarks.measuring import in_turns, ratio, show, spread, timed
from tests.fixtures.consoles import console
from tests.fixtures.playbooks import Lead
from tests.fixtures.project import Place
from waypost.application.caller import Caller
from waypost.application.eventstore import streams
from waypost.application.eventstore.drafts import draft

BOOK = """
steps:
  - {id: fix, prompt: Fix it.}
  - {id: test, prompt: Test it., on_failure: {goto: fix}}
  - {id: review, prompt: Show it., approval: required}
"""
ITEMS = """
inputs: {items: {type: array}}
steps: [{id: each, for_each: inputs.items, prompt: "Do {{ item }}."}]
"""
WORDS = ("invoice", "search", "refund", "export", "login", "cache", "email", "price")
DAYS = 90


def patterns(app):
    """The events of twenty runs, each made through the real use cases."""
    for n in range(20):
        agent = Lead(app)
        agent.close()
        if n % 4 == 3:
            agent.fail(), agent.close()
        if n != 1:
            agent.close(), agent.close(note="Done.", cost_usd=0.1)
        if n > 1:
            agent.answer()
            app.runs.finish(agent.id, "failure" if n % 5 == 2 else "success")
        yield agent.events


def fill(place, runs):
    place.define("book.yml", BOOK)
    app, dice, drafts = place.open(), random.Random(1), []
    made, began = list(patterns(app)), datetime.now(UTC) - timedelta(DAYS)
    for n in range(runs - len(made)):
        started, *rest = made[n % len(made)]
        task = f"Mend the {' '.join(dice.sample(WORDS, 2))} (SHOP-{n})"
        at = began + timedelta(DAYS) * n / runs
        events = enumerate([replace(started, task=task), *rest])
        run = [(at + timedelta(seconds=k), event) for k, event in events]
        drafts += draft(f"{dice.getrandbits(64):016x}", 0, "", run, Caller(f"p{n % 7}", "api"))
        if len(drafts) > 20_000 or n == runs - len(made) - 1:
            streams.append(app.workspace.log, drafts)
            drafts = []
    app.workspace.overview.read(lambda _: None), app.workspace.priors.read(lambda _: None)
    seconds = timed(app.workspace.index.read, lambda _: None)
    events = app.workspace.log.max_notification_id()
    print(f"{runs:,} runs, {events:,} events: the index is first built in {seconds:.1f} s")
    return Lead(app).id


def signed_in(stack, place):
    address = stack.enter_context(console(place.folder))[1]
    client = httpx2.Client(base_url=address.partition("?")[0], trust_env=False, timeout=300)
    client.get(address, follow_redirects=True)
    return address, lambda path: 1000 * timed(lambda: client.get(path).raise_for_status())


def pages(stack, places, runs):
    day = f"{datetime.now(UTC) - timedelta(60):%Y-%m-%d}"
    paths = [
        "", "runs", "runs?q=refund", "runs?q=shop-42", "runs?state=stalled", f"runs?from={day}",
        "runs?outcome=failure&person=p3", "runs?before=50", "runs?step=test&happened=failed",
        "runs/RUN", "runs/RUN/log", "runs/RUN/events/1", "processes", "processes/book",
    ]  # fmt: skip
    ids = [fill(place, size) for place, size in zip(places, (100, runs), strict=True)]
    loads, rows = [signed_in(stack, place)[1] for place in places], []
    for path in paths:
        measures = {n: lambda n=n, path=path: loads[n](path.replace("RUN", ids[n])) for n in (0, 1)}
        first = [measure() for measure in measures.values()]
        small, large = in_turns(measures, 21).values()
        rows.append(
            [f"/ui/{path}", *(spread(each, ".1f") for each in (small, large)),
             f"{ratio(large, small):.2f}", f"{first[0]:.0f}, {first[1]:.0f}"]
        )  # fmt: skip
    show("Milliseconds a page", ["Page", "100 runs", f"{runs:,}", "Ratio", "First load"], rows)


def items(place, load):
    place.define("items.yml", ITEMS)
    agent = Lead(place.open(), "items", inputs={"items": list(range(10_000))})
    agent.walk()
    load("runs")
    path = f"runs/{agent.id}"
    views = {"first": path, "again": path, "log": f"{path}/log", "half way": f"{path}?at=15000"}
    rows = [[name, f"{load(view):,.0f}"] for name, view in views.items()]
    show(f"A run of 10,000 items and {len(agent.events):,} events", ["Load", "ms"], rows)


def live(place, address):
    from playwright.sync_api import sync_playwright

    app, delays = place.open(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address.replace("/ui/", "/ui/runs"))
        for _ in range(20):
            sleep(random.random() / 2)
            run_id, stored = Lead(app).id, perf_counter()
            page.wait_for_selector(f"#r{run_id}", state="attached")
            delays.append(1000 * (perf_counter() - stored))
    print(
        f"\nAnother process's run shows after {median(delays):.0f} ms, at worst {max(delays):.0f}"
    )


if __name__ == "__main__":
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        small, large = (stack.enter_context(Place(folder / name)) for name in ("small", "large"))
        pages(stack, (small, large), int(sys.argv[1]) if sys.argv[1:] else 100_000)
        address, load = signed_in(stack, large)
        if shutil.which("chromium"):
            live(large, address)
        items(large, load)
