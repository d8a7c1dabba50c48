"""What each release stored and answered still holds."""

import pytest

from tests.promises.corrections import CORRECTIONS, reworded
from tests.promises.recordings.command_line import run_json
from tests.promises.recordings.comparing import complaints, first_divergence
from tests.promises.recordings.coverage import lacking
from tests.promises.recordings.frozen import RELEASES, Frozen
from tests.promises.recordings.player import Player
from tests.promises.released import COMMITS, IS_FINAL, VERSION

FROZEN = [*(COMMITS | {VERSION: None} if IS_FINAL else COMMITS)]


@pytest.fixture(params=FROZEN)
def frozen(request):
    return Frozen(RELEASES / request.param)


def play(frozen, part, place):
    assert all(c.release in FROZEN and c.part in ("calls", "resumed") for c in CORRECTIONS)
    divergences = {}
    for scenario in frozen.scenarios():
        if calls := [call | {"reply": reworded(call["reply"])} for call in scenario[part]]:
            with Player(scenario, place.folder.parent, place.store, part == "resumed") as player:
                divergences[scenario["name"]] = first_divergence(player, calls)
    listed = {c.scenario: c for c in CORRECTIONS if c[:2] == (frozen.folder.name, part)}
    if found := list(complaints(divergences, listed)):
        heading = f"{len(found)} of {len(divergences)} scenarios differ in their {part!r}:"
        pytest.fail("\n".join([heading, *found]), pytrace=False)


def audit(place, *arguments):
    code, (found,) = run_json(place.folder, "audit", *arguments)
    assert (code, found["problems"]) == (0, [])
    return found


def test_a_frozen_store_passes_the_audit_with_its_checkpoint(frozen, place):
    frozen.copy_store(place.store)
    assert audit(place, "--expect", frozen.checkpoint)["checkpoint"] == frozen.checkpoint


@pytest.mark.skipif(not IS_FINAL, reason="this version is frozen once it is ready for release")
def test_the_frozen_store_of_this_version_holds_every_topic_command_and_latest_rules(place):
    Frozen(RELEASES / VERSION).copy_store(place.store)
    assert lacking(place.open()) == [], "See 'Making a release' in CONTRIBUTING.md."


def test_the_first_releases_store_is_found_to_lack_what_came_later(place):
    Frozen(RELEASES / "0.1.0").copy_store(place.store)
    assert set(lacking(place.open())) >= {
        "the topic timer.set.v1",
        "the workflow command claim",
        "a routine under version 2 of the rules",
    }


def test_every_open_run_of_a_frozen_store_goes_on_as_it_did_in_the_release(frozen, place):
    frozen.copy_store(place.store)
    play(frozen, "resumed", place)
    assert audit(place, "--expect", frozen.checkpoint)["checkpoint"] != frozen.checkpoint


def test_the_same_calls_on_a_new_store_get_the_released_replies(frozen, place):
    play(frozen, "calls", place)
    assert audit(place)["runs"] >= len(frozen.scenarios())
