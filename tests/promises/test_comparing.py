"""The comparison with released replies lets additions through and nothing else."""

import pytest

from tests.promises.corrections import Correction
from tests.promises.recordings.comparing import (
    Divergence,
    complaints,
    differences,
    without_additions,
)

RELEASED = {"steps": [{"id": "fix", "required": True}], "slots": {}}


def compare(**changed):
    return list(differences(RELEASED, without_additions(RELEASED | changed, RELEASED)))


def test_a_key_may_be_added_at_any_depth():
    assert compare(added=1, steps=[{"id": "fix", "required": True, "added": 2}]) == []


@pytest.mark.parametrize(
    ("changed", "path"),
    [
        ({"steps": [{"id": "test", "required": True}]}, "reply.steps[0].id"),
        ({"steps": [{"name": "fix", "required": True}]}, "reply.steps[0].id"),
        ({"steps": [{"id": "fix", "required": 1}]}, "reply.steps[0].required"),
        ({"steps": RELEASED["steps"] * 2}, "reply.steps"),
        ({"slots": {"size": "large"}}, "reply.slots.size"),
    ],
)
def test_any_other_change_is_named_by_its_path(changed, path):
    assert [found.partition(":")[0] for found in compare(**changed)] == [path]


def complain(**calls):
    found = {name: call and Divergence(call, "It differs.") for name, call in calls.items()}
    return list(complaints(found, {"one": Correction("0.1.0", "calls", "one", 3, "It was wrong.")}))


def test_a_correction_excuses_only_its_own_call_of_its_own_scenario():
    assert complain(one=3, other=None) == []
    assert complain(one=3, other=3) == ["other, call 3: It differs."]
    assert complain(one=2) == ["one, call 2: It differs."]


@pytest.mark.parametrize("calls", [{"one": None}, {"one": 4}, {}])
def test_a_correction_that_is_not_needed_is_a_failure(calls):
    assert "one, call 3: its correction is no longer needed. Remove it." in complain(**calls)
