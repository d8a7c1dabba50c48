import json
import subprocess
import sys

import httpx2

from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import WAYPOST


def test_reading_commands_create_no_store(place):
    define(place, "a")
    assert place.json("runs")["runs"] == place.json("stats")["definitions"] == []
    assert place.cli("log", "--json").stdout == ""
    assert place.json("priors", "book")["next"][0]["action"] == "a"
    assert "No run has the id" in place.cli("replay", "abc", code=1).stderr
    assert not place.store.exists()


def test_the_commands_agree_about_a_run(place):
    define(place, "a", "b", "c")
    walk = Walk(place.open(actor="ana"), task="Paint it \x1b[31m[bold]red")
    walk.through(0, 2)

    [run] = place.json("runs")["runs"]
    assert [run[key] for key in ("kind", "definition", "actor", "current_step")] == [
        "playbook",
        "book",
        "ana",
        "c",
    ]
    assert "\\x1b[31m[bold]red" in place.cli("runs").stdout
    events = [
        json.loads(line) for line in place.cli("log", walk.id[:5], "--json").stdout.splitlines()
    ]
    assert [event["version"] for event in events] == list(range(1, 8))
    assert (events[4]["type"], events[4]["data"]["step"]) == ("StepSkipped", "b")
    now, then = place.json("replay", walk.id), place.json("replay", walk.id, "--to", 3)
    assert (now["completed"], now["skipped"], then["current_step"]) == (["a"], ["b"], "a")
    [stats] = place.json("stats", "book")["definitions"]
    assert (stats["eligible"], stats["adherence"], stats["skip_rate"]) == (2, 0.5, 0.5)
    assert "Skip rate: 50%" in place.cli("stats").stdout
    assert place.json("finish", walk.id, "--outcome", "failure")["runs"][0]["outcome"] == "failure"


def test_a_new_playbook_passes_check_and_a_broken_one_fails_it(place):
    place.cli("new", "Ship it")
    assert "already" in place.cli("new", "Ship-it", code=1).stderr
    checked = place.json("check")
    assert ([d["name"] for d in checked["definitions"]], checked["problems"]) == (["Ship-it"], [])
    place.define("bad.yml", "steps:\n  - prompt: No id\n")
    assert "bad.yml:2: error" in place.cli("check", code=1).stdout


def test_check_names_a_file_that_it_passed_over_and_says_what_each_kind_needs(place):
    place.cli("new", "good")
    path = place.define("list.yml", "steps: [Write it, Test it]")
    assert place.json("check")["problems"] == []
    (passed_over,) = [line for line in place.cli("check").stdout.splitlines() if "over" in line]
    assert "list.yml" in passed_over
    assert "an `id` and a `prompt`" in place.cli("check", path).stdout


def test_a_wrong_name_is_reported_as_one(place):
    place.define("bad.yml", "steps:\n  - prompt: No id\n")
    assert "no playbook named 'nothing'" in place.cli("run", "nothing", code=1).stderr
    assert "`waypost check` says why" in place.cli("priors", "bad", code=1).stderr


def test_wrong_use_exits_with_two(place):
    place.cli("finish", code=2)
    place.cli("runs", "--project", "${workspaceFolder}", code=2)
    place.cli("new", "../outside", code=2)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "waypost", "--help"],
        capture_output=True,
        text=True,
    )
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "serve" in done.stdout
    assert not imported & {
        "mcp",
        "pydantic",
        "pyarrow",
        "rich",
        "eventsourcing",
        "msgspec",
        "ruamel",
        "jinja2",
    }


def test_the_demo_tells_its_story_opens_the_console_and_touches_no_real_store(place, monkeypatch):
    monkeypatch.setenv("WAYPOST_STORE", str(place.store))
    command = [WAYPOST, "demo", "--ui", "--no-open", "--port", "0"]
    with subprocess.Popen(command, cwd=place.folder, stdout=subprocess.PIPE, text=True) as demo:
        try:
            told = ""
            while "?key=" not in (line := next(demo.stdout)):
                told += line
            inbox = httpx2.get(line.strip(), follow_redirects=True, trust_env=False).text
        finally:
            demo.terminate()
    assert demo.returncode == 0 and "2 waiting" in inbox and "checkout.py" in inbox
    for words in (
        "a script, not a model",
        "Back to fix",
        "kill -9",
        "build[2]: Task 2 of 2",
        "subagent claims design",
        "verified",
        "waits for a person",
        "Adherence",
        "Probability",
        "A scripted trial",
        "The variant is better",
    ):
        assert words in told
    assert not place.store.exists()
