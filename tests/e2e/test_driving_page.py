"""The examples of docs/driving.md and docs/ci.md run as they are written."""

import json
import os
import shutil
import subprocess

from ruamel.yaml import YAML

from tests.fixtures.driving import Driven
from tests.fixtures.manual import blocks

PAGE = "docs/driving.md"


def test_the_first_example_ends_on_a_branch_that_can_be_merged_and_attested(driven):
    writer = "sed -n 's/^Remove the dead code from \\(.*\\)\\.$/\\1/p' | xargs -r touch; echo Done."
    driven.configure(f"[agents.mine]\ncommand = {json.dumps(['sh', '-c', writer])}", None)
    driven.define("tidy.yml", blocks(PAGE, "yaml")[0])
    base = driven.repo.commit()
    assert driven.json("check")["problems"] == []
    (command,) = blocks(PAGE, "sh")
    done = subprocess.run(command, shell=True, cwd=driven.folder, capture_output=True, text=True)
    assert done.returncode == 1 and driven.repo.git("status", "-s") == ""
    driven.quick("approve", "--yes")
    driven.repo.git(*driven.quick("run", "--resume", driven.run_id).stdout.split()[-2:])
    assert driven.repo.git("diff", "--name-only", base).split() == ["cart.py", "tax.py"]
    driven.quick("attest", driven.run_id)
    driven.repo.commit()
    driven.quick("check-commit", "--playbook", "tidy", "--base", base, "--approved")


def test_the_settings_load(driven):
    driven.configure("\n".join(blocks(PAGE, "toml")), None)
    driven.install("claude", "claude")
    assert driven.open().project.agents.get("quick").name == "quick"


def test_the_workflow_stops_at_a_gate_on_one_machine_and_ends_on_another(
    driven, postgres, monkeypatch, tmp_path
):
    monkeypatch.setenv("WAYPOST_STORE", postgres.fresh())
    book = "steps: [{id: a, prompt: write a.py, approval: required}, {id: b, run: cp a.py b.py}]"
    driven.define("feature.yml", book)
    driven.repo.commit()
    steps = YAML(typ="safe").load(blocks("docs/ci.md", "yaml")[0])["jobs"]["drive"]["steps"][2:]

    def checkout(name, branch):
        driven.repo.git("clone", "-q", "-b", branch, ".", tmp_path / name)
        return tmp_path / name

    def job(branch, **inputs):
        folder = checkout("runner", branch)
        env = os.environ | {"GITHUB_RUN_ID": "7", "RUNNER_TEMP": str(tmp_path), **inputs}
        for step in steps:
            subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=env, check=True)
        shutil.rmtree(folder)
        return json.loads((tmp_path / "run.json").read_text())

    run_id = job("main", TASK="Add it")["run_id"]
    with Driven(checkout("laptop", "waypost/7"), driven.out) as laptop:
        assert "+written" in laptop.quick("approve", run_id, "--diff", "--yes").output
    assert job("waypost/7", RUN=run_id)["success"]
    assert driven.repo.git("show", "waypost/7:b.py") == "written"
    assert driven.logged("ApprovalStale") == []
