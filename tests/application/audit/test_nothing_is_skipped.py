"""The audit names what it cannot read, and counts the runs that it could not decide again."""

import pytest
from msgspec import Raw
from msgspec.structs import replace

import waypost
from tests.fixtures.every_kind import HANDLERS, converse, say
from tests.fixtures.stores import edit_text, plain_runs, problems, rewrite, sql
from waypost.application.audit.service import audit
from waypost.domain.core.run import Command

TAG = Command.__struct_config__.tag_field


def forge_command(place, run_id, call):
    """Replace the command that closed step `a`, with hashes that fit, and give its version."""
    records = place.open().workspace.runs.history(run_id)[1]
    closed = next(record.version for record in records if record.type == "ActionClosed")
    first = max(record.version for record in records[:closed] if record.call)
    forged = replace(records[first - 1], call=Raw(call.replace("TAG", TAG).encode()))
    rewrite(place, run_id, lambda old: [forged if r.version == first else r for r in old])
    return first


@pytest.mark.parametrize(
    "call",
    ['{"TAG":"teleport"}', '{"TAG":"tool_use","tool":7}', '{"TAG":"erase"}', "{}", "[1]", "null"],
)
def test_a_command_that_does_not_decode_is_a_problem(place, call):
    run_id, _ = plain_runs(place, 2)
    version = forge_command(place, run_id, call)
    found = audit(place.open().workspace)
    (problem,) = found.problems
    assert (problem.run_id, problem.version) == (run_id, version)
    assert "stored command cannot be read" in problem.message
    assert found.not_decided_again == {"damaged": 1}


def test_a_run_that_begins_without_a_command_is_a_problem(place):
    (run_id,) = plain_runs(place, 1)
    rewrite(place, run_id, lambda old: [replace(old[0], call=Raw()), *old[1:]])
    assert problems(place) == {(run_id, 1): "The stored command cannot be read: there is none."}


@pytest.mark.parametrize(
    "call", ['{"TAG":"tool_use","tool":"Bash"}', '{"TAG":"join","session":"s"}']
)
def test_a_step_passed_off_as_a_hooks_observation_is_not_legal(place, call):
    (run_id,) = plain_runs(place, 1)
    forge_command(place, run_id, call)
    ((where, message),) = problems(place).items()
    assert where[0] == run_id
    assert "ActionClosed (a, passed, claimed) is not legal" in message


def test_what_a_hook_really_saw_is_decided_again(place, hook_app, ann, bob):
    run_id = hook_app.playbooks.next_step(workflow_id="fix").run_id
    ann.takes_up(run_id), ann.uses(), bob.uses(), bob.uses("Read", error="No such file")
    found = audit(place.open().workspace)
    assert (found.runs, found.problems, found.not_decided_again) == (2, [], {})


def test_the_command_says_how_many_runs_were_not_decided_again_and_why(place):
    damaged, _ = plain_runs(place, 2)
    *_, keyless, _ = (converse(place, name) for name in ("one", "two", "keyless", "sound"))
    strict = place.open(handlers=HANDLERS, limits={"automatic_steps": 1})
    strict.dialogues.erase("one"), strict.dialogues.erase("two")
    sql(place.store, "DELETE FROM waypost_keys WHERE run_id = ?", keyless)
    strict.dialogues.turn("short", [{"type": "claim_expense"}])
    with pytest.raises(waypost.LimitExceeded):
        for slots in ({"category": "meals"}, {"amount": 90}):
            say(strict, "short", **slots)
    assert "2 runs could not be decided again: an erased" in place.cli("audit").stdout

    edit_text(place, damaged, 4, "First note", "Better note")
    counts = {"erased": 2, "key_missing": 1, "limit_reached": 1, "damaged": 1}
    assert place.json("audit", code=1)["not_decided_again"] == counts
