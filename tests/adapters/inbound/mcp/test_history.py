"""What `get_status` keeps of a long run, and how the rest is reached."""

import json

import pytest
from mcp.shared.exceptions import MCPError

from tests.fixtures.servers import playbook

pytestmark = pytest.mark.anyio


def take(app, notes, task=""):
    """A note of None skips its step."""
    run_id = app.playbooks.select("long", task=task).run_id
    app.playbooks.next_step(run_id, current_step=0)
    for n, note in enumerate(notes, 1):
        if note is None:
            app.playbooks.skip_step(run_id, f"No need for {n}")
        else:
            app.playbooks.next_step(run_id, current_step=n, note=note)
    return run_id


async def status(agent, **arguments):
    result = await agent.client.call_tool("get_status", arguments)
    printed = json.dumps(result.structured_content, ensure_ascii=False)
    assert max(len(printed.encode()), len(result.content[0].text.encode())) < 10_240
    return result.structured_content


async def pages(agent, uri):
    while uri:
        text = (await agent.client.read_resource(uri)).contents[0].text
        yield (page := json.loads(text))
        uri = page.get("earlier")


async def test_a_long_run_gives_its_latest_notes_and_pages_give_each_of_the_rest_once(place):
    place.define("long.yml", playbook(300))
    app = place.open()
    notes = [None if n % 4 == 0 else f"Étape {n}:\n" + "語" * 30 for n in range(260)]
    run_id = take(app, notes)
    whole = app.runs.status(run_id).runs[0]
    async with place.serve() as agent:
        reply = await status(agent)
        [run] = reply["runs"]
        assert (run["notes"][-1]["note"], run["completed"][-1]) == (notes[-1], "s259")
        assert len(run["notes"]) > 20
        assert f"{195 - len(run['notes'])} notes" in reply["left_out"]
        from_the_top = [page async for page in pages(agent, f"waypost://runs/{run_id}")]
        assert all(len(json.dumps(p, ensure_ascii=False).encode()) < 10_240 for p in from_the_top)
        app.playbooks.next_step(run_id, current_step=261, note="Meanwhile")
        from_the_status = [run] + [page async for page in pages(agent, run["earlier"])]
        for read in (from_the_top[::-1], from_the_status[::-1]):
            assert [n["note"] for page in read for n in page["notes"]] == [*filter(None, notes)]
            assert [step for page in read for step in page["completed"]] == whole.completed
            assert {k: v for p in read for k, v in p["skip_reasons"].items()} == whole.skip_reasons
        with pytest.raises(MCPError, match="`earlier`"):
            await agent.client.read_resource(f"waypost://runs/{run_id}?before=last")


async def test_long_notes_reasons_and_many_runs_fit_and_a_cut_note_can_be_read_whole(place):
    place.define("long.yml", playbook(9))
    app = place.open()
    for _ in range(45):
        run_id = take(app, ["Early", "ü" * 30_000], task="Move the shop")
    app.playbooks.skip_step(run_id, "Because " * 5_000)
    async with place.serve() as agent:
        reply = await status(agent)
        assert [run["notes"][-1]["note"][-2:] for run in reply["runs"]] == ["ü…"] * 5
        assert f"{40 - len(reply['other_runs'])} of other_runs" in reply["left_out"]
        [run] = (await status(agent, run_id=run_id))["runs"]
        read = [page async for page in pages(agent, run["earlier"])]
        assert [note["note"] for page in read for note in page["notes"]] == ["ü" * 30_000, "Early"]
        assert read[0]["skip_reasons"] == {"s2": "Because " * 5_000}


async def test_pages_of_runs_give_each_once_while_new_ones_start(place):
    place.define("long.yml", playbook(2))
    app = place.open()
    for n in range(70):
        take(app, [], task=f"Task {n}")
    expected = [run.run_id for run in app.runs.listing().runs]
    read = []
    async with place.serve() as agent:
        async for page in pages(agent, "waypost://runs"):
            assert len(json.dumps(page)) < 10_240
            read += [run["run_id"] for run in page["runs"]]
            take(app, [])
        with pytest.raises(MCPError, match="`earlier`"):
            await agent.client.read_resource("waypost://runs?before=today")
        with pytest.raises(MCPError, match="No such resource"):
            await agent.client.read_resource("runs")
    assert read == expected
