"""`attest --refresh`, which repeats the kept checks and the last gate."""

import json

from tests.fixtures.attesting import (
    attested,
    cli,
    finish,
    on_a_branch,
    refreshed,
    refusals,
    warnings,
)
from tests.fixtures.project import of_type
from tests.fixtures.tied import SUITE


def test_a_refresh_repeats_only_the_kept_checks_and_the_last_gate(tied):
    agent = on_a_branch(tied)
    agent.walk(), agent.app.approvals.answer(agent.app.approvals.pending(agent.id))
    tied.edit("good, after the approval")
    assert agent.close() == "finished"
    attested(tied, agent.id)
    assert (refusals(tied), "No person approved" in refusals(tied, "--approved")) == ("", True)

    tied.git("switch", "-q", "main"), tied.commit({"other.txt": "Another's work"})
    tied.git("switch", "-q", "work"), tied.git("rebase", "-q", "main")
    for _ in range(2):
        linked = json.loads(cli(tied, "attest", agent.id, "--refresh", "--json", code=1).stdout)
    assert "> added    other.txt" in cli(tied, "approve", linked["run_id"], "--yes").stdout
    predicate = json.loads(attested(tied, agent.id, "--refresh").read_text())["predicate"]
    assert (predicate["run"]["id"], predicate["refreshes"]["id"]) == (linked["run_id"], agent.id)
    assert (refusals(tied, "--approved"), tied.suites) == ("", 3)
    closed = of_type(tied.place.events(linked["run_id"]), "ActionClosed")
    assert [event.step for event in closed] == ["test", "review"]
    cli(tied, "audit"), cli(tied, "diff")

    tied.edit("broken")
    assert "exited with 1" in cli(tied, "attest", linked["run_id"], "--refresh", code=1).stderr


def test_a_refresh_gives_each_items_check_its_own_values(tied):
    book = """
        steps:
          - id: has
            for_each: "['code', 'new']"
            run: test -e "$NAME.txt"
            env: {NAME: "{{ item }}"}
            keep: true
            verify: {files: ["{{ item }}.*"], keep: true}
        """
    tied.write({"new.txt": ""})
    run_id = on_a_branch(tied, book).id
    attested(tied, run_id, "--refresh")
    assert refusals(tied) == ""
    tied.write({"new.txt": None})
    assert "'has[2]' failed" in cli(tied, "attest", run_id, "--refresh", code=1).stderr


def test_with_nothing_to_repeat_a_refresh_is_refused(tied):
    run_id = on_a_branch(tied, f"steps: [{{id: t, run: {SUITE}}}]").id
    assert "would prove nothing" in cli(tied, "attest", run_id, "--refresh", code=1).stderr


def test_a_refresh_asks_again_if_the_files_changed_between_the_approval_and_the_end(tied):
    agent = on_a_branch(tied)
    agent.walk(), agent.app.approvals.answer(agent.app.approvals.pending(agent.id))
    tied.edit("good, after the approval")
    agent.close()
    assert "--approved` will refuse it. No person" in warnings(tied, "attest", agent.id)
    assert "1 file since the earlier run's last gate" in refreshed(tied, agent.id)
    assert refusals(tied, "--approved") == ""


def test_a_refresh_repeats_a_kept_check_whose_group_failed(tied):
    steps = f"[{{id: t, run: {SUITE}, keep: true}}, {{id: f, run: 'false'}}]"
    book = f"steps: [{{id: g, steps: {steps}, on_failure: continue}}, {{id: z, prompt: Z}}]"
    run_id = finish(on_a_branch(tied, book))
    attested(tied, run_id)
    assert "--refresh` repeats it" in refusals(tied)
    attested(tied, run_id, "--refresh")
    assert refusals(tied) == ""


def test_a_refresh_is_advised_only_where_it_can_help(tied):
    book = "steps: [{id: a, prompt: A, approval: {when: \"run.task == 'risky'\"}}]"
    attested(tied, finish(on_a_branch(tied, book)))
    assert "The run met no gate" in refusals(tied, "--approved")
    tied.commit({"code.txt": "later"})
    assert refusals(tied).endswith("or run the playbook again.")
