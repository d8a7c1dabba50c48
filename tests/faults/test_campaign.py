"""A short campaign on each store, and proof that its checks can fail."""

from tests.faults.campaign import checks
from tests.faults.campaign.batch import MOST_DONE
from tests.faults.campaign.plan import STORES, batches, run_batch
from tests.faults.campaign.site import Site
from tests.fixtures.postgres import require_postgres
from tests.fixtures.stores import sql

KILLS = 8


def test_a_plan_shares_the_kills_between_the_stores_and_fills_each_disk():
    assert list(batches(451, STORES)) == [
        ("SQLite", 200, True),
        ("PostgreSQL", 200, True),
        ("SQLite", 26, False),
        ("PostgreSQL", 25, False),
    ]


def test_kills_restarts_and_a_full_disk_harm_nothing_on_postgres():
    require_postgres()
    result = run_batch("PostgreSQL", KILLS, fills_disk=True, seed=0)
    assert_unharmed(result)
    assert result.counts["immediate restart"] == result.counts["fast restart"] == 1


def test_kills_and_a_full_disk_harm_nothing_on_sqlite_and_each_kind_of_harm_would_be_found():
    result = run_batch("SQLite", KILLS, fills_disk=True, seed=0)
    assert_unharmed(result)
    log = result.log

    def first(topic, instance=None):
        return next(e for e in log if e.topic == topic and instance in (None, e.instance))

    def without(event):
        return [each for each in log if each is not event]

    def changed(event, **data):
        return [e._replace(data=e.data | data) if e is event else e for e in log]

    start = next(e for e in log if e.topic == "run.started" and "draw" in e.data)
    other_arm = {"current": "variant", "variant": "current"}[start.data["draw"]["arm"]]
    answer, closed = first("approval.granted", "review"), first("step.closed", "plan")
    harms = [
        ("lost run", without(start)),
        ("doubled or invented run", [*log, start]),
        ("lost step", without(closed)),
        ("doubled or invented step", [*log, closed]),
        ("lost skip", without(first("step.skipped"))),
        ("doubled or invented skip", [*log, first("step.skipped")]),
        ("doubled or invented answer", [*log, answer]),
        ("doubled or invented answer", changed(answer, comment="nobody's")),
        ("lost answer", [e for e in log if e.topic != "approval.granted"]),
        ("a gate was passed", [*without(answer), answer]),
        ("its timer", [*log, first("timer.ended", "pause")]),
        ("it left the", changed(start, draw={"arm": other_arm})),
        ("it did not finish", without(first("run.finished"))),
    ]
    for expected, harmed in harms:
        assert expected in "\n".join(checks.problems(harmed, result.receipts))
    result.receipts.arms.add((start.run_id, other_arm))
    assert "it left the" in checks.problems(log, result.receipts)[0]


def test_the_campaigns_audit_finds_a_changed_event(tmp_path):
    with Site(tmp_path / "project", tmp_path) as site:
        site.open().playbooks.select("work", "Before")
        assert checks.audit_problems(site) == []
        sql(site.store, "UPDATE stored_events SET state = replace(state, 'Before', 'After')")
        assert any("audit --rebuild failed" in found for found in checks.audit_problems(site))


def assert_unharmed(result):
    def total(what):
        return sum(result.counts[kind, what] for kind in MOST_DONE)

    assert result.problems == []
    assert total("kills") == KILLS
    assert total("interrupted") > 0
