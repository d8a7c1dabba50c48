"""The first release and this program on one store, while its format rises."""

import json
import shutil
import subprocess
from contextlib import asynccontextmanager, closing

import pytest
from mcp import Client, StdioServerParameters

from tests.fixtures.claude_code import tool_use
from tests.fixtures.every_kind import STARTERS
from tests.fixtures.playbooks import Walk, define, needs, step
from tests.fixtures.project import Agent
from tests.fixtures.stores import contents, format_of, restore, rows_of
from waypost.adapters.outbound.store.backups import open_backup, write_backup
from waypost.application.audit.service import audit
from waypost.application.eventstore.chains import Checkpoint

UPGRADE = "this store now has format 2, so upgrade waypost and start it again"

WRITER = """
import sys, waypost
with waypost.open(sys.argv[1], store=sys.argv[2]) as app:
    try:
        while True:
            print(app.playbooks.select("book").run_id, flush=True)
    except waypost.StoreError as error:
        sys.exit(error.message)
"""
CHECK_DODGED = """
import sys, waypost
with waypost.open(sys.argv[1], store=sys.argv[2], mode="enforce") as app:
    run_id = app.playbooks.select("checked", strict=True).run_id
    app.playbooks.next_step(run_id, 0)
    print(run_id)
"""


class Old:
    """The release, in the test's project."""

    def __init__(self, release, place, store):
        self.release, self.folder, self.store = release, place.folder, store

    def cli(self, *arguments, **options):
        return self.release.run(*arguments, "--store", self.store, cwd=self.folder, **options)

    def json(self, *arguments):
        done = self.cli(*arguments, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def python(self, program):
        command = [*self.release.python, "-c", program, self.folder, self.store]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.release.env, text=True, **pipes)

    def start_a_run(self):
        with self.python(CHECK_DODGED) as process:
            run_id, complaint = process.communicate()
        assert process.returncode == 0, complaint
        return run_id.strip()

    @asynccontextmanager
    async def serve(self):
        command, *arguments = *self.release.command, "serve", "--store", self.store
        server = StdioServerParameters(
            command=command, args=arguments, cwd=self.folder, env=self.release.env
        )
        async with Client(server) as client:
            yield Agent(client)


@pytest.fixture
def old(released, place, location):
    define(place, "a", "b", "c")
    check = step("test", verify={"files": ["proof"]}, **needs("diff"))
    define(place, "code", check, "ship", name="checked")
    for starter in ("expenses.yml", "investigate.yml"):
        shutil.copy(STARTERS / "definitions" / starter, place.definitions)
    return Old(released, place, location)


def assert_sound(app, checkpoint=None):
    found = audit(app.workspace, checkpoint and Checkpoint.parse(checkpoint))
    assert (found.problems, found.not_decided_again) == ([], {})


@pytest.mark.anyio
async def test_a_released_server_shares_a_store_until_the_format_rises_and_then_stops(old, place):
    async with old.serve() as agent:
        run_id = (await agent.call("get_next_step", workflow_id="book", current_step=0))["run_id"]
        app = place.open(store=old.store)
        app.playbooks.next_step(run_id, 1)
        guided = app.guidance.start("investigate", "Why is it slow?").run_id
        await agent.call("report_action", run_id=guided, action_type="frame")
        reply = await agent.call("get_next_step", run_id=run_id, current_step=2)
        assert (reply["step"]["id"], format_of(app.project.store)) == ("c", 1)
        checkpoint = old.json("audit")["checkpoint"]

        newer = Walk(app).id
        before = contents(app.project.store)
        for tool, arguments in (
            ("get_next_step", {"run_id": run_id, "current_step": 3}),
            ("get_next_step", {"run_id": newer, "current_step": 0}),
            ("select_workflow", {"workflow_id": "book"}),
            ("report_action", {"run_id": guided, "action_type": "gather"}),
            ("dialogue_turn", {"conversation_id": "c", "commands": [{"type": "claim_expense"}]}),
        ):
            assert UPGRADE in (await agent.refused(tool, **arguments))["message"]
        await agent.call("get_status")
        assert contents(app.project.store) == before

    assert app.playbooks.next_step(run_id, 3).status == "finished"
    assert_sound(app, checkpoint)


def test_a_released_program_in_mid_write_loses_nothing_that_it_acknowledged(old, place):
    with old.python(WRITER) as writer:
        try:
            acknowledged = [writer.stdout.readline().strip() for _ in range(5)]
            app = place.open(store=old.store)
            newer = Walk(app).id
            writer.wait(30)
        finally:
            writer.kill()
        acknowledged += writer.stdout.read().split()
        assert UPGRADE in writer.stderr.read()
    started = [record.run_id for record in app.workspace.records() if record.type == "RunStarted"]
    assert started == [*acknowledged, newer]
    assert_sound(app)


def test_the_release_does_not_open_a_raised_store_and_its_hook_blocks_nothing(old, place):
    Walk(app := place.open(store=old.store))
    before = contents(app.project.store)
    rebuilding = old.cli("audit", "--rebuild")
    hook = old.cli("hook", input=json.dumps(tool_use("ann", place.folder)))
    assert (rebuilding.returncode, hook.returncode) == (1, 0)
    for done in (rebuilding, hook):
        assert "has format 2" in done.stderr and "Upgrade waypost" in done.stderr
    assert contents(app.project.store) == before


def test_a_released_run_keeps_its_rules_beside_a_new_run_of_the_same_playbook(old, place):
    released_run, app = old.start_a_run(), place.open(store=old.store, mode="enforce")
    new_run = Walk(app, "checked", strict=True)
    assert new_run.through(0, 1).step.id == "test"
    assert app.playbooks.next_step(released_run, 1).step.id == "ship"
    assert_sound(app)


def test_a_released_backup_restores_as_it_is_and_a_raised_one_raises_the_store(old, place):
    first, again, raised = (place.folder / f"{name}.db" for name in ("first", "again", "raised"))
    old.start_a_run()
    checkpoint = old.json("backup", first)["checkpoint"]
    written = first.read_bytes()

    laptop = place.open(store=place.folder / "laptop.db")
    restore(laptop, first)
    write_backup(laptop, again)
    assert (format_of(laptop.project.store), first.read_bytes()) == (1, written)
    assert old.json("restore", again)["events"] == 0

    Walk(laptop)
    write_backup(laptop, raised)
    with closing(open_backup(raised)) as backup:
        assert format_of(backup) == 2
    app = place.open(store=old.store)
    before = contents(app.project.store)
    refused = old.cli("restore", raised)
    assert refused.returncode and "has format 2" in refused.stderr
    assert contents(app.project.store) == before

    restore(app, raised)
    assert (format_of(app.project.store), rows_of(app)) == (2, rows_of(laptop))
    assert_sound(app, checkpoint)
