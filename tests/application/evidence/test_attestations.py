"""From a finished run to a commit that passes, or is refused with what to do."""

import json
import os
import re
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.fixtures.attesting import (
    attested,
    cli,
    finish,
    on_a_branch,
    refreshed,
    refusals,
    warnings,
)
from tests.fixtures.git import Repo
from tests.fixtures.manual import blocks
from tests.fixtures.playbooks import Lead
from tests.fixtures.project import WAYPOST, Place
from tests.fixtures.servers import in_process
from tests.fixtures.tied import CHANGE, SUITE

PAGE = "docs/pull-requests.md"


@pytest.fixture
def key(tmp_path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    return tmp_path / "key"


def test_it_is_an_in_toto_statement_that_holds_nobodys_words_unless_asked(tied):
    agent = on_a_branch(tied)
    agent.close(note="A secret note")
    text = attested(tied, finish(agent)).read_text()
    statement, predicate = json.loads(text), json.loads(text)["predicate"]
    assert list(statement) == ["_type", "subject", "predicateType", "predicate"]
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert re.fullmatch(r"[a-z][a-z0-9+.-]*:\S+", statement["predicateType"])
    assert statement["subject"] == [{"name": ".", "digest": {"gitTree": tied.tree}}]
    assert datetime.strptime(predicate["run"]["finishedAt"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert predicate["run"]["hash"] == list(agent.app.workspace.runs.events(agent.id))[-1].hash
    assert [(s["id"], s["evidence"]) for s in predicate["steps"]][1] == ("test", "verified")
    assert (predicate["untracked"], predicate["approvals"][0]["tree"]) == (["new.txt"], tied.tree)
    assert not re.search(f"secret|Fix it|{tied.folder}", text)
    assert attested(tied, agent.id).read_text() == text
    assert attested(tied, agent.id, "--with-notes").read_text().count("A secret") == 2
    assert refusals(tied, "--approved") == ""


def test_it_survives_a_squash_and_not_a_later_edit(tied):
    run_id = finish(on_a_branch(tied))
    tied.commit()
    assert "holds no attestation" in refusals(tied)
    attested(tied, run_id)
    tied.git("reset", "-q", "--soft", "main"), tied.commit()
    assert refusals(tied, "--approved") == ""
    tied.commit({"code.txt": "broken"})
    assert re.search(f"differ in: code.txt.*attest {run_id} --refresh", refusals(tied))
    assert refusals(tied, "HEAD~") == ""


@pytest.mark.parametrize("weakened", [".waypost/definitions/book.yml", "prompts/fix.md"])
def test_a_playbook_that_is_weakened_in_the_same_change_is_refused(tied, weakened):
    book = CHANGE.replace("prompt: Fix it.", "prompt_file: ../../prompts/fix.md")
    tied.write({"prompts/fix.md": "Fix it, and keep it."})
    attested(tied, finish(on_a_branch(tied, book)))
    assert refusals(tied) == ""
    tied.write({weakened: tied.read(weakened).replace(", keep: true", "").replace(", and", ".")})
    attested(tied, finish(tied.begin()))
    assert "another version of 'book'" in refusals(tied)


def test_settings_that_point_at_a_weaker_playbook_count_only_once_merged(tied):
    on_a_branch(tied)
    weak = "steps: [{id: a, run: 'true'}]"
    tied.write({".waypost/config.toml": 'definitions = ["weak"]', "weak/book.yml": weak})
    attested(tied, tied.begin().id)
    assert "another version of 'book'" in refusals(tied)


def test_a_run_that_failed_is_refused(tied):
    agent = on_a_branch(tied)
    assert "has not finished" in cli(tied, "attest", agent.id, code=1).stderr
    agent.app.runs.finish(agent.id, "failure")
    attested(tied, agent.id)
    assert "ended as a failure" in refusals(tied)


@pytest.mark.parametrize(
    ("keys", "terms", "complaint"),
    [
        ("", None, "skipped the required step 'test'"),
        ("required: false", None, "kept check of 'test' was never made"),
        ("prerequisites: {mcpServers: [ci]}", {"mcp_servers": []}, "Missing MCP server: ci"),
        ("skipConditions: [hurry]", {"available_context": ["hurry"]}, "was never made"),
        ("when: steps.fix.output == 'risky'", {}, ""),
    ],
)
def test_a_skipped_check_is_refused_unless_its_authors_condition_skipped_it(
    tied, keys, terms, complaint
):
    on_a_branch(tied, CHANGE.replace("prompt: Test it.", f"prompt: Test it.\n    {keys}"))
    agent = tied.begin(**terms or {})
    if agent.close() == "test":
        agent.skip()
    path = attested(tied, finish(agent))
    assert complaint in refusals(tied) and bool(complaint) == bool(refusals(tied))
    assert complaint or r"""(steps.fix.output is \"\")""" in path.read_text()


def test_a_required_step_that_the_agent_left_failed_is_refused(tied):
    agent = on_a_branch(tied)
    agent.fail()
    agent.app.runs.finish(finish(agent), "success")
    attested(tied, agent.id)
    assert "'fix' was left failed" in refusals(tied)


def test_a_check_that_the_server_could_not_run_is_refused(tied):
    on_a_branch(tied)
    attested(tied, finish(Lead(tied.place.open())))
    assert "--allow-verify" in refusals(tied)


def test_a_file_written_by_hand_is_caught_by_the_log_or_by_its_signature(tied, key):
    agent = on_a_branch(tied, signers=f"ada {key.with_suffix('.pub').read_text()}")
    signers = ("--no-store", "--signers", tied.path / "signers")
    attested(tied, finish(agent))
    assert "is not signed" in refusals(tied, *signers)
    path, before = attested(tied, agent.id, "--sign", key), tied.tree
    assert refusals(tied, *signers) == ""
    tied.edit("broken")
    tied.commit({path: path.read_text().replace(before, tied.tree)})
    assert refusals(tied, "--no-store") == ""
    assert "differs from the log" in refusals(tied)
    assert "--sign KEY" in refusals(tied, *signers)
    tied.commit({path: "{}"})
    assert f"{path.name} is no attestation" in refusals(tied)


def test_a_change_cannot_add_its_own_signer(tied, key):
    agent = on_a_branch(tied, signers="")
    tied.write({"signers": f"eve {key.with_suffix('.pub').read_text()}"})
    attested(tied, finish(agent), "--sign", key)
    assert "--sign KEY" in refusals(tied, "--signers", tied.path / "signers")


def test_the_summary_keeps_users_words_as_text(tied):
    agent = tied.begin("steps: [{id: 'a|`b` <img> @all', prompt: A, approval: required}]")
    agent.app.runs.finish(finish(agent), "success")
    summary = cli(tied, "attest", agent.id, "--markdown").stdout
    assert "| `` a\\|`b` <img> @all `` | passed | claimed |" in summary
    assert re.search(r"approved by `\w+` \(via api\) \| this tree", summary)


def test_a_run_outside_git_cannot_be_attested(place):
    place.define("book.yml", "steps: [{id: a, value: '1'}]")
    refused = in_process(place, "attest", Lead(place.open()).id)
    assert "not in a git repository" in refused.stderr


def test_trees_outlive_gc_until_they_are_released(tied):
    agent = on_a_branch(tied)
    tree = tied.tree
    agent.walk()
    assert "Still kept: 2" in cli(tied, "release-trees", "--older-than", "0s").stdout
    finish(agent), tied.git("gc", "-q", "--prune=now")
    assert "new.txt" in tied.names(tree)
    assert "Still kept: 2" in cli(tied, "release-trees").stdout
    cli(tied, "release-trees", "--older-than", "0s"), tied.git("gc", "-q", "--prune=now")
    assert tied.git("cat-file", "-t", tree, check=False) == ""


def test_the_manual_leads_from_a_playbook_to_a_required_check(tmp_path, git_settings, monkeypatch):
    playbook, workflow = blocks(PAGE, "yaml")
    attest, hook, refresh, _ = blocks(PAGE, "sh")
    monkeypatch.setenv("PATH", f"{Path(WAYPOST).parent}{os.pathsep}{os.environ['PATH']}")
    origin = Repo.create(tmp_path / "origin", None, "--bare")

    def sh(script, folder, **env):
        return subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | env).returncode

    def ci():
        clone = tmp_path / f"ci-{repo.git('rev-parse', 'HEAD')}"
        origin.git("clone", "-q", ".", clone)
        step = YAML(typ="safe").load(workflow)["jobs"]["attestation"]["steps"][-1]
        assert set(step["env"]) == {"HEAD", "BASE"}
        return sh(step["run"], clone, HEAD=repo.git("rev-parse", "HEAD"), BASE="main")

    with Place(tmp_path / "repository" / "project") as place:
        place.define("change.yml", playbook.replace("pytest -q", "test -e tides.py"))
        repo = Repo.create(place.folder, {".gitignore": "events.db*\nparsed.cache\n"})
        repo.write({".git/hooks/pre-push": hook})
        (repo.path / ".git/hooks/pre-push").chmod(0o755)
        repo.git("remote", "add", "origin", origin.folder), repo.git("push", "-q", "origin", "main")
        repo.git("switch", "-qc", "tides")
        agent = Lead(place.open(allow_verify=True), "change")
        repo.write({"tides.py": "high"})
        assert sh(f"{attest}git push -q origin tides", repo.path, RUN=finish(agent)) == ci() == 0

        repo.commit({"tides.py": "low"})
        assert sh("git push -q origin tides", repo.path) == 1
        repo.git("push", "-q", "--no-verify", "origin", "tides")
        assert ci() == 1
        keyboard, terminal = os.openpty()
        os.write(keyboard, b"y\n")
        env = os.environ | {"RUN": agent.id}
        subprocess.run(refresh, shell=True, cwd=repo.path, env=env, stdin=terminal, check=True)
        os.close(keyboard), os.close(terminal)
        repo.commit(), repo.git("push", "-q", "origin", "tides")
        assert ci() == 0


def test_the_manuals_screen_is_what_a_person_sees(tied):
    agent = tied.begin()
    agent.close(), agent.close(), agent.close(note="Leap years are right now.")
    tied.edit("broken")
    shown = cli(tied, "approve", "--yes").stdout.replace(agent.id, "3f9a1c02d7e4b815")
    [expected] = blocks("docs/code-versions.md", "text")
    assert shown.replace(tied.tree[:12], "9d41be07a2c3").startswith(expected)
    assert agent.close() == "fix"


def test_a_rejection_of_the_same_files_takes_an_approval_back(tied):
    agent = on_a_branch(tied, CHANGE + "  - {id: ship, ask: Ship?, options: [approve, reject]}")
    agent.walk(), agent.answer()
    assert (agent.answer(False), agent.reply.outcome) == ("finished", "success")
    attested(tied, agent.id)
    assert "rejected 'ship'" in refusals(tied, "--approved")
    refreshed(tied, agent.id)
    assert refusals(tied, "--approved") == ""


def test_an_option_that_stands_for_the_approval_is_named(tied):
    agent = on_a_branch(tied, "steps: [{id: ship, ask: Ship?, options: [now, never]}]")
    agent.answer(value="never")
    attested(tied, agent.id)
    told = warnings(tied, "check-commit", "--playbook", "book", "--approved")
    assert "the answer 'never' to 'ship'" in told


def test_a_kept_check_that_settles_late_counts(tied):
    noisy = "test -e quiet || echo >> code.txt"
    agent = on_a_branch(tied, CHANGE.replace(SUITE, noisy))
    agent.walk()
    assert agent.answer() == "review"
    tied.write({"quiet": ""})
    attested(tied, finish(agent))
    assert refusals(tied, "--approved") == ""


def test_a_signature_fits_the_file_as_git_stores_it(tied, key):
    agent = on_a_branch(tied, signers=f"ada {key.with_suffix('.pub').read_text()}")
    tied.git("config", "core.autocrlf", "true")
    path = attested(tied, finish(agent))
    path.unlink(), tied.git("checkout", "--", path)
    assert b"\r\n" in path.read_bytes()
    attested(tied, agent.id, "--sign", key)
    assert refusals(tied, "--signers", tied.path / "signers") == ""


def test_a_commit_that_is_its_own_base_passes_with_a_warning(tied):
    attested(tied, finish(on_a_branch(tied)))
    assert warnings(tied, "check-commit", "--playbook", "book") == ""
    tied.git("branch", "-f", "main")
    assert "its own base" in warnings(tied, "check-commit", "--playbook", "book")


def test_a_store_that_would_be_committed_is_pointed_out(tied):
    assert warnings(tied, "attest", finish(on_a_branch(tied))) == ""
    tied.write({".gitignore": "*.log\n"})
    assert "not ignore the store" in warnings(tied, "attest", finish(tied.begin()))


def test_an_attestation_of_another_playbook_is_named(tied):
    tied.place.define("light.yml", "steps: [{id: a, value: '1'}]")
    attested(tied, Lead(on_a_branch(tied).app, "light").id)
    assert "for its files, only of 'light'" in refusals(tied)
