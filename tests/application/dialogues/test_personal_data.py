import json

import msgspec
import pytest

from tests.fixtures.dialogues import TILL, YES, Talk, give, start
from tests.fixtures.project import Place, of_type
from tests.fixtures.stores import on_disk, restore, tamper
from waypost import InvalidInput, NotFound, Refused, StoreError
from waypost.adapters.outbound.store.backups import write_backup
from waypost.application.dialogues.revealing import reveal

NAME, SECRETS = "ada@example.org", ["ada@example.org", "Lovelace", "98765.25", "-4321.5", "grumpy"]


@pytest.fixture
def told(place):
    """A conversation with a value in every place that one can be."""
    place.define("till.yml", TILL)
    talk = Talk(place.open(), NAME).with_handlers()

    @talk.app.dialogues.action("send")
    def send(payee):
        raise RuntimeError(f"No account for {payee}")

    talk(start("pay", payee="Lovelace", amount=-4321.5))
    talk(give("amount", 98765.25), give("pin", {"Lovelace": 1}), request_id="r1")
    talk({"type": "handoff", "reason": "grumpy"}, {"type": "chitchat", "message": "grumpy"})
    talk(YES, start("balance", account="Lovelace"))
    return talk


def test_no_value_is_ever_in_the_stores_files_or_a_servers_state(place, told):
    state = repr(told.app.workspace.runs.current(told().run_id).run)
    assert [s for s in SECRETS if s.encode() in on_disk(place.store) or s in state] == []
    key = told.app.workspace.keys.get(told().run_id)
    opened = json.dumps([reveal(event, key) for event in told.events])
    assert all(secret in opened for secret in SECRETS)
    assert reveal(of_type(told.events, "SlotFilled")[0], None)["value"] is None


def test_erasing_destroys_the_key_and_changes_no_event_and_no_statistic(place, told):
    other = Talk(told.app, "someone else")
    other(start("pay", payee="Bo"))
    workspace, run_id = told.app.workspace, told().run_id
    key, rows, stats = (
        workspace.keys.get(run_id),
        workspace.log.select_notifications(1, 999),
        place.json("stats"),
    )
    assert key in on_disk(place.store)

    assert "--yes" in place.cli("erase", NAME, code=2, input="").stderr
    assert place.json("erase", NAME, "--yes")["run_id"] == run_id

    assert not any(key[n : n + 16] in on_disk(place.store) for n in range(0, 64, 16))
    assert workspace.log.select_notifications(1, 999)[:-1] == rows
    assert of_type(told.events[-1:], "RunErased")
    assert place.json("stats") == stats
    assert place.open().runs.replay(run_id).current_step == "pay.go"
    assert other().slots == {"payee": "Bo"}


def test_a_running_server_tells_nothing_once_another_process_has_erased(place, told):
    place.open().dialogues.erase(told().run_id[:8])
    seen = msgspec.json.encode([told(), told.app.runs.status()]).decode()
    assert (told().status, [secret for secret in SECRETS if secret in seen]) == ("erased", [])
    for request_id in (None, "r1"):
        with pytest.raises(Refused, match="erased"):
            told(give("amount", 1), request_id=request_id)
    assert told.app.workspace.keys.all() == {}


def test_erasing_twice_adds_one_event_and_a_slip_erases_nothing(told):
    with pytest.raises(NotFound):
        told.app.dialogues.erase(told().run_id[:2])
    told.app.dialogues.erase(NAME), told.app.dialogues.erase(NAME)
    assert len(of_type(told.events, "RunErased")) == 1


def test_a_result_that_arrives_after_erasure_is_not_stored(place, talk):
    talk.app.dialogues.action("fetch")(lambda: {"total": place.open().dialogues.erase("c1").run_id})
    with pytest.raises(Refused, match="erased"):
        talk(start("balance", account="main"))
    assert of_type(talk.events[-1:], "RunErased")


def test_the_wrong_key_is_a_clear_error(told):
    keys, run_id = told.app.workspace.keys, told().run_id
    keys.destroy(run_id), keys.add(run_id, bytes(64))
    with pytest.raises(StoreError, match="does not open"):
        told()


def test_on_postgresql_erasing_says_that_the_servers_own_log_is_out_of_reach(place, postgres):
    place.define("till.yml", TILL)
    store = postgres.fresh()
    talk = Talk(place.open(store=store)).with_handlers()
    talk(start("pay", payee="Lovelace", amount=20)), talk(YES)
    assert "write-ahead log" in place.cli("erase", "c1", "--yes", "--store", store).stderr
    assert (talk.sent, talk().status) == ([("Lovelace", 20)], "erased")
    assert place.json("audit", "--store", store)["ok"]


@pytest.fixture
def merged(place, tmp_path):
    """Two stores in one. Both had a conversation `shared`, and the second also had `own`."""
    run_ids = []
    for shop, names in (("north", ["shared"]), ("south", ["shared", "own"])):
        with Place(tmp_path / shop) as source:
            source.define("till.yml", TILL)
            app = source.open()
            run_ids += [Talk(app, name)(start("pay", payee="Noether")).run_id for name in names]
            write_backup(app, tmp_path / f"{shop}.db")
    restore(place.open(), tmp_path / "north.db", tmp_path / "south.db")
    return run_ids


def test_a_conversation_from_another_store_is_erased_by_its_own_id(place, merged):
    app = place.open()
    assert app.dialogues.erase("own").run_id == merged[2]
    assert app.workspace.keys.all().keys() == set(merged[:2])


def test_an_id_that_merged_stores_share_erases_nothing_and_names_each_run(place, merged):
    app = place.open()
    with pytest.raises(InvalidInput, match=f"nothing was erased.*{merged[0]}.*{merged[1]}"):
        app.dialogues.erase("shared")
    assert app.workspace.keys.all().keys() == set(merged)
    app.dialogues.erase(merged[0]), app.dialogues.erase(merged[1])
    assert app.workspace.keys.all().keys() == {merged[2]}


def test_a_run_too_damaged_to_tell_its_id_is_named_as_left(place, merged):
    tamper(place, "UPDATE stored_events SET state = 'lost'", merged[1], 1)
    erased = place.open().dialogues.erase("shared")
    assert (erased.run_id, merged[1] in erased.message) == (merged[0], True)
