"""Servers that start together, and replicas that stand in for each other."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2

from tests.faults.campaign.victims import StdioServer, when
from tests.fixtures.servers import HTTP, LONG, assert_each_once, calling, post, replica, until


def test_four_servers_that_start_at_once_make_one_store_between_them(place, location, tmp_path):
    place.define("long.yml", LONG)
    site = SimpleNamespace(folder=place.folder, store=location, errors=tmp_path / "errors")

    async def start_a_run(server):
        life = asyncio.create_task(server.live())
        await when(lambda: server.is_ready or life.done())
        assert server.is_ready, site.errors.read_text()
        reply = await server.call("select_workflow", {"workflow_id": "long", "request_id": "one"})
        server.kill()
        await life
        return reply["result"]["structuredContent"]["run_id"]

    async def together():
        return await asyncio.gather(*(start_a_run(StdioServer(site)) for _ in range(4)))

    (run_id,) = set(asyncio.run(together()))
    app = place.open(store=location)
    assert [run.run_id for run in app.runs.listing().runs] == [run_id]
    assert_each_once(app, [])


def test_clients_fail_over_from_a_killed_replica_and_ride_out_a_database_outage(place, postgres):
    place.define("long.yml", LONG)
    url = postgres.fresh()
    app = place.open(store=url)
    token = app.project.store.tokens.add("ada")
    run_id = app.playbooks.next_step(workflow_id="long").run_id
    acknowledged = []

    def skip(server, step):
        call = calling("skip_step", run_id=run_id, reason=step, request_id=step)
        return post(server, token, json=call)

    def client(name):
        for n in range(12):
            step = f"{name}:{n}"
            try:
                response = skip([doomed, survivor][n % 2], step)
            except httpx2.TransportError:
                failed_over.append(step)
                response = skip(survivor, step)
            assert '"isError":false' in response.text
            acknowledged.append(step)
            if n == 3:
                doomed.process.kill()

    with (
        replica(place.folder, "--store", url) as doomed,
        replica(place.folder, "--store", url) as survivor,
        ThreadPoolExecutor(4) as pool,
    ):
        failed_over, health = [], survivor.url.replace("/mcp", "/health")
        assert doomed.url != survivor.url
        list(pool.map(client, "abcd"))
        assert failed_over

        postgres.stop()
        try:
            probe = pool.submit(HTTP.get, health)
            refusal = skip(survivor, "during")
            assert (refusal.status_code, probe.result().status_code) == (503, 503)
            assert "cannot reach its store" in refusal.text
        finally:
            postgres.start()
        until(lambda: HTTP.get(health).status_code == 200)
        assert '"isError":false' in skip(survivor, "during").text
    assert_each_once(app, [*acknowledged, "during"])
