import json

import pytest

from tests.fixtures.catalogs import REPAIR, WALK, bring, log_of, walk
from tests.fixtures.project import of_type
from waypost import InvalidInput, Refused
from waypost.application.guidance import importing


def test_imported_runs_are_finished_and_judged_as_never_shown(catalog_app):
    bring(catalog_app, {"a": " ".join(WALK)})
    measured, (run,) = catalog_app.statistics.adherence(), catalog_app.runs.listing().runs
    assert (measured.adherence, measured.never_shown) == (0.8, 5)
    assert (run.status, run.outcome, run.task) == ("finished", None, "a")


def test_importing_twice_adds_nothing(catalog_app):
    bring(catalog_app, {"a": "x y"})
    head = catalog_app.workspace.log.max_notification_id()
    assert (
        bring(catalog_app, {"a": "x y"}).unchanged == bring(catalog_app, {"a": "x"}).unchanged == 1
    )
    assert catalog_app.workspace.log.max_notification_id() == head
    assert bring(catalog_app, {"a": "x y"}, name="other").runs == 1


def test_a_run_that_grew_leaves_the_priors_as_if_it_had_come_whole(catalog_app, place):
    bring(catalog_app, {"a": "x y x", "b": "x y"}, name="grown")
    added = bring(catalog_app, {"a": "x y x z y", "b": "x y"}, name="grown", outcome="success")
    bring(catalog_app, {"a": "x y x z y", "b": "x y"}, name="whole")
    assert (added.runs, added.steps, added.reopened, added.outcomes_set) == (0, 2, 1, 1)
    assert len(of_type(place.events(), "RunReopened")) == 1
    for after in ([], ["x"], ["y", "x"], ["y"]):
        assert catalog_app.priors("grown", after).next == catalog_app.priors("whole", after).next


def test_a_run_that_differs_is_refused_by_name_and_nothing_is_added(catalog_app):
    bring(catalog_app, {"old": "x y"}, outcome="success")
    with pytest.raises(Refused, match=r"'old' differs.*step 2 is 'z'"):
        bring(catalog_app, {"new": "x", "old": "x z"})
    with pytest.raises(Refused, match="outcome is failure"):
        bring(catalog_app, {"old": "x y"}, outcome="failure")
    assert len(catalog_app.runs.listing().runs) == 1


def test_two_imports_at_once_add_each_run_once(catalog_app, place, monkeypatch):
    append = catalog_app.workspace.log.insert_events

    def overtaken(rows):
        bring(place.open(), {"b": "x y"})
        return append(rows)

    monkeypatch.setattr(importing, "STEPS_PER_BATCH", 5)
    monkeypatch.setattr(catalog_app.workspace.log, "insert_events", overtaken)
    assert bring(catalog_app, dict.fromkeys("abcde", "x y")).runs == 4
    assert catalog_app.statistics.adherence().action_counts == {"x": 5, "y": 5}


def test_the_name_of_a_playbook_or_of_a_broken_catalog_is_refused(catalog_app, place):
    place.define("book.json", {"steps": [{"id": "a", "prompt": "Do it"}]})
    place.define("broken.yml", "action_types: [")
    for name, words in (("book", "is a playbook"), ("broken", "Not valid YAML")):
        with pytest.raises(InvalidInput, match=words):
            bring(catalog_app, {"a": "x"}, name=name)


def test_history_becomes_priors_a_score_and_a_catalog_from_the_shell(place):
    (place.folder / "past.csv").write_text(log_of(dict.fromkeys(range(10), "no 1.0 no é:#")))
    (place.folder / "chat.json").write_text(json.dumps([{"role": "assistant", "content": "Psst"}]))
    (place.folder / "bad.csv").write_text("run,action\n1,")
    assert "bad.csv:2" in place.cli("import", "past.csv", "bad.csv", "--name", "n", code=1).stderr
    added = place.json("import", "past.csv", "chat.json", "--name", "n")
    assert (added["runs"], added["steps"]) == (11, 41)
    assert "Psst" not in repr(place.events())
    assert "in 2 runs, after learning from 9" in place.cli("evaluate", "n").stdout
    place.define("n.yml", place.cli("priors", "n", "--as-catalog").stdout)
    catalog = place.open().workspace.library.get("n")
    assert catalog.suggested_after("no") == ("1.0", "é:#")


def test_a_learned_catalog_is_written_without_aliases(place):
    (place.folder / "past.csv").write_text(log_of({"1": "a b", "2": "a c"}))
    place.cli("import", "past.csv", "--name", "n")
    assert place.cli("priors", "n", "--as-catalog").stdout.count("suggested_next: []") == 2


def test_a_file_past_the_limit_is_refused_by_the_limits_name(place):
    (place.folder / ".waypost/config.toml").write_text("[limits]\nimport_bytes = 20\n")
    (place.folder / "past.csv").write_text(log_of({"a": "x y"}))
    assert "'import_bytes' of 20" in place.cli("import", "past.csv", "--name", "n", code=1).stderr
    assert not place.store.exists()


def test_diff_finds_only_what_an_edit_changes_in_learned_and_imported_runs(catalog_app, place):
    place.define("repair.json", REPAIR | {"learn": True})
    bring(catalog_app, dict.fromkeys(range(6), "inspect wash"))
    assert walk(catalog_app, ["inspect", "wash"])[1].followed
    assert place.json("diff")["changed"] == []
    washing = [{"name": "inspect", "suggested_next": ["wash"]}]
    place.define("repair.json", REPAIR | {"learn": True, "action_types": washing})
    assert len(place.json("diff", code=1)["changed"]) == 6
