import tracemalloc

import pytest

from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.stores import outside_reader, restore
from waypost.adapters.outbound.parquet.export import export
from waypost.adapters.outbound.store.backups import write_backup
from waypost.application.analytics.diff import diff
from waypost.application.analytics.report.whole import gather
from waypost.application.audit.service import audit, rebuild
from waypost.application.eventstore import paging, saved_projection
from waypost.application.eventstore.ports import StoredEvent
from waypost.application.runs.selection import History, Selection

NOTE, NOTES = 50_000, 100


def test_a_page_ends_at_a_size_in_bytes_and_no_event_is_left_out(place, location, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_BYTES", 100)
    log = place.open(store=location).workspace.log
    sizes = [10, 10, 500, 60, 40, 1]
    log.insert_events([StoredEvent("r", n, "t", b"x" * size) for n, size in enumerate(sizes, 1)])
    for pages in (paging.pages(log), paging.run_pages(log, "r")):
        assert [[len(r.state) for r in page] for page in pages] == [[10, 10, 500], [60, 40], [1]]


def peak_of(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("text", ["note", "task"])
def test_no_job_holds_all_of_the_long_texts_at_once(place, monkeypatch, text):
    monkeypatch.setattr(paging, "PAGE_BYTES", NOTE)
    monkeypatch.setattr("waypost.application.backups.restore.PAGE_BYTES", NOTE)
    monkeypatch.setattr(saved_projection, "SAVE_EVERY_BYTES", 4 * NOTE)
    define(place, *[step(f"s{n}") for n in range(NOTES)])
    app, copy = place.open(), place.folder / "copy.db"
    walk, workspace, other = Walk(app), app.workspace, place.open(store=place.folder / "other.db")
    walk.to(0)

    def write():
        for n in range(1, NOTES + 1):
            walk.to(n, note="n" * NOTE) if text == "note" else Walk(app, task="t" * NOTE)

    jobs = {
        "write": write,
        "audit": lambda: audit(workspace).ok or pytest.fail("The audit found a problem."),
        "rebuild": lambda: rebuild(workspace),
        "export": lambda: export(workspace, place.folder / "out"),
        "backup": lambda: write_backup(app, copy),
        "restore": lambda: restore(other, copy, copy),
        "log": lambda: all(map(len, History(workspace, Selection(run=walk.id)).more())),
        "runs": lambda: place.open().runs.listing(),
        "diff": lambda: diff(workspace, mode="enforce"),
        "report": lambda: gather(workspace),
    }
    if text == "task":  # an open run that is cached holds its task
        jobs.pop("write")()
    peaks = {name: peak_of(job) for name, job in jobs.items()}
    assert {name: peak for name, peak in peaks.items() if peak > NOTE * NOTES / 2} == {}


def test_a_long_task_is_cut_in_the_listing_and_whole_in_the_status_and_the_export(place):
    define(place, "a")
    walk = Walk(place.open(), task="Paint " * 1_000)
    export(walk.app.workspace, place.folder / "out")
    assert walk.app.runs.listing().runs[0].task == ("Paint " * 1_000)[:2_000] + "…"
    assert walk.app.runs.status().runs[0].task == "Paint " * 1_000
    assert outside_reader(place.folder / "out")("FROM runs")[0]["task"] == "Paint " * 1_000
