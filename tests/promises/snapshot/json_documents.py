"""The keys of every `--json` document, and the columns of the export."""

import sqlite3
from contextlib import closing

from pyarrow import parquet

from tests.fixtures.git import Repo
from tests.promises.recordings.command_line import run_json
from tests.promises.snapshot.keys import keys

HISTORY = "run_id,action\n" + "".join(f"{n},read\n{n},label\n" for n in range(10))
SCENARIOS = "playbook: fresh\nscenarios: [{name: Short, expect: {path: [plan]}}]"


def visit(place, open_runs):
    def run(command, *arguments, code=0, form=""):
        ended, documents = run_json(place.folder, *command.split(), *arguments)
        assert ended == code and documents, f"waypost {command} gave {ended}: {documents}"
        for document in documents:
            which = f"of {document['type']}" if command == "log" else form
            yield from keys(f"waypost {command} --json {which}".strip(), document)

    first, second, *_ = (each for each in open_runs if each.waiting_for == "approval")
    yield from run("log", "--until", max(each.last_at for each in open_runs).isoformat())
    yield from run("runs")
    yield from run("stats")
    yield from run("replay", "unheard-of", code=1, form="refusing")
    for each in {(each.kind, each.mode, each.waiting_for): each for each in open_runs}.values():
        yield from run("replay", each.run_id)
    yield from run("approve", first.run_id, "--yes")
    yield from run("reject", second.run_id, "--yes", "--reason", "Not like this")
    yield from run("finish", first.run_id)
    asked = _at_a_question(place)
    yield from run("answer", asked, "never", "--yes")
    yield from run("retry", asked, "--step", "ship")
    yield from run("erase", "tour", "--yes")
    (place.folder / "past.csv").write_text(HISTORY, "utf-8")
    yield from run("import", "past.csv", "--name", "catalog")
    yield from run("evaluate", "catalog")
    yield from run("priors", "catalog")
    yield from run("priors", "catalog", "--as-catalog", form="--as-catalog")
    yield from run("run", "routine", "--bridge", "game", form="of a routine")
    offline = ("--provider", "api", "--model", "test", "--max-turns", 1)  # pydantic-ai's stand-in
    yield from run("run", "catalog", "--task", "Try", *offline, code=1, form="of a catalog")
    yield from run("diff", "playbook", "--mode", "enforce", code=1)
    yield from run("export", "export")
    yield from run("report", "report.html", "playbook")
    yield from run("token add", "reader")
    yield from run("token list")
    yield from run("token revoke", "reader")
    yield from run("new", "fresh")
    yield from run("graph", "fresh")
    yield from run("convert", "fresh")
    (place.folder / "cases.yml").write_text(SCENARIOS, "utf-8")
    yield from run("test", "cases.yml", "absent.yml", code=1)
    yield from run("doctor", "--client", "cursor", code=1)
    yield from run("init", "--client", "cursor", "--no-instructions", "--dry-run")
    repo = Repo.create(place.folder, {".gitignore": "/*\n!/.waypost\n.waypost/events.db*\n"})
    asked = _at_a_question(place)
    yield from run("answer", asked, "now", "--yes")
    yield from run("attest", asked, "--with-notes")
    repo.commit()
    yield from run("check-commit", "--playbook", "graph")
    yield from run("check-commit", "--playbook", "playbook", code=1)
    yield from run("release-trees")
    yield from run("experiment start", "graph", "--variant", place.definitions / "graph.yml")
    yield from run("finish", _at_a_question(place), "--outcome", "failure")
    (place.folder / "tasks.csv").write_text("task\nTry\n", "utf-8")
    sums = place.define("sums.yml", "steps: [{id: one, value: '1'}]")
    yield from run("experiment start", "sums", "--variant", sums)
    yield from run("experiment run", "sums", "--tasks", "tasks.csv")
    for subcommand, *names in (["show", "graph"], ["list"], ["stop", "graph"]):
        yield from run(f"experiment {subcommand}", *names)
    place.define("broken.yml", "name: Broken\nsteps: [{id: one, prompt: A}, {id: one, prompt: B}]")
    yield from run("check", code=1)
    yield from run("backup", "backup.db")
    yield from run("audit", "--store", _damaged(place.folder / "backup.db"), code=1)
    yield from run("restore", "backup.db", "--store", "restored.db", code=1)


def export_columns(place):
    for path in (place.folder / "export").glob("*.parquet"):
        for column in parquet.read_schema(path):
            yield f"{path.name} {column.name}: {column.type}"


def _at_a_question(place):
    playbooks = place.open().playbooks
    ticket = playbooks.select("graph", inputs={"slug": "a"}, begin=True).ticket
    return playbooks.next_step(ticket=ticket, output=[]).run_id


def _damaged(store):
    """Only damage makes `audit` and `restore` list problems."""
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("DELETE FROM stored_events WHERE rowid = 3")
    return store
