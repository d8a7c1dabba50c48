"""`init` finds the processes that a project keeps for other tools."""

import subprocess
import sys
from pathlib import Path

from tests.fixtures.init import definitions, init, read, snapshot, write

SKILL = "## Step 1: A\n## Step 2: B\n"
TASKS = "- [ ] T001 a\n- [ ] T002 b\n"
FILES = {
    ".archon/workflows/team/a.yaml": "name: fix\nnodes: [{id: a, prompt: x}]",
    ".specify/workflows/speckit/workflow.yml": "workflow: {}\nsteps: [{id: a, type: gate}]",
    ".specify/templates/tasks-template.md": TASKS,
    "specs/001-tides/tasks.md": TASKS,
    ".claude/skills/tidy/SKILL.md": SKILL,
    ".claude/skills/tips/SKILL.md": "# Advice",
    ".agents/skills/tidy/SKILL.md": f"{SKILL}Another copy, which differs.",
    "docs/ops/release.sop.md": "## Steps\n### 1. A\n",
    "workflows/rail.json": '{"id": 1, "name": 1, "version": 1, "steps": [{"id": 1, "title": 1}]}',
    "domain.yml": "responses: {utter_hi: [{text: Hello}]}",
    "data/flows.yml": "flows: {greet: {steps: [{action: utter_hi}]}}",
    "node_modules/x/skills/theirs/SKILL.md": SKILL,
}


def test_their_folders_go_into_the_settings_and_their_files_stay_as_they_are(here):
    for name, text in FILES.items():
        write(name, text)
    before = snapshot(here)
    said = init()
    assert read(".waypost/config.toml")["definitions"] == [
        *(".waypost/definitions", ".archon/workflows", ".claude/skills", ".specify/workflows"),
        *("data", "docs/ops", "specs", "workflows"),
    ]
    names = {"fix", "speckit", "001-tides", "tidy", "release", "rail", here.name}
    assert set(definitions()) == names and all(name in said for name in names)
    assert before.items() <= snapshot(here).items() and not Path(".waypost/definitions").exists()
    assert "Nothing to change" in init()


def test_a_later_run_adds_a_new_tools_folder_or_else_says_that_it_is_not_listed(here):
    init()
    write(".claude/skills/tidy/SKILL.md", SKILL)
    init()
    assert {"tidy", "fix-a-bug"} <= set(definitions())
    write("specs/a/tasks.md", TASKS)
    write(".archon/workflows/a.yaml", "name: a\nnodes:\n  - {id: a, command: gone}")
    said = init()
    assert "specs also holds a." in said and "a.yaml:3: There is no gone.md" in said


OPENED = """
import sys, waypost
opened = []
sys.addaudithook(lambda event, arguments: opened.append(str(arguments[0])) if event in (
    "open", "os.scandir", "os.listdir") else None)
with waypost.open(definitions=sys.argv[1:]) as app:
    print(*app.workspace.library.survey().found)
print([path for path in opened if path.endswith("page.md") or "node_modules" in path])
"""


def test_other_markdown_and_node_modules_are_never_opened_at_start_up(here):
    write("docs/page.md", "# Prose")
    for name in ("node_modules/x/tasks.md", "specs/a/tasks.md"):
        write(name, TASKS)
    init()
    for given in ([], ["."]):
        done = subprocess.run(
            [sys.executable, "-c", OPENED, *given], capture_output=True, text=True
        )
        assert done.stdout.split("\n") == ["a", "[]", ""], done.stderr
