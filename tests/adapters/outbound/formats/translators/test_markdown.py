"""Agent SOPs, skills and task lists."""

import pytest

from tests.fixtures.playbooks import Lead
from tests.fixtures.translations import Played, read, refusal, reports, save, survey_of

SOP = """
# Tide tables

## Overview

Publish the tables.

## Parameters

- **port** (required): The port
  - or its code
- **days** (optional, default: 7): How many
- **folder** (optional, default: "out (new)/{port}"): Where
- **root** (optional, default: current directory): From where
- **draft** (optional, default: true): Whether
- **note** (optional): Anything

**Constraints:**
- You MUST ask for all of them at once

## Steps

### 1. Fetch the data

Fetch {port}, and keep `{{ inputs.port }}` and `${{ x }}` as they are.

```markdown
### 2. In a template
```

#### 1.1 Deeper

Ask the user to approve it.

### Step 2: Check

Go back to step 1 if it is wrong.

### 3) Check

Again.

## Examples

### 1. An example
"""


def test_an_sops_numbered_headings_are_its_steps_and_its_prose_stays_prose(place):
    process = read(save(place, "tides.sop.md", SOP))
    assert (process.name, process.title) == ("tides", "Tide tables")
    assert process.description == "Publish the tables."
    assert [schema.get("default", "required") for schema in process.inputs.values()] == [
        *("required", 7, "out (new)/{port}", "current directory", True, None)
    ]
    run = Played(process, {"port": "Leith"})
    assert (run.path, run.asked) == ("fetch-the-data check check-2", [])
    first, second = run.prompts["fetch-the-data"], run.prompts["check"]
    assert "Fetch {port}, and keep `{{ inputs.port }}` and `${{ x }}` as" in first
    assert all(part in first for part in ("In a template", "Deeper", "at once", "An example"))
    assert second.startswith("Parameters:\n- port: Leith\n- days: 7\n") and "at once" not in second


@pytest.mark.parametrize("text", ["# A\n\n### 1. B\n", "# A\n\n## Steps\n\nDo it.\n", ""])
def test_an_sop_with_no_steps_is_refused(place, text):
    assert "needs a heading `## Steps`" in refusal(save(place, "a.sop.md", text))


FILLER = "## Reference\n" + "A fact.\n" * 60
SKILLS = {
    "## Step 1: Read\nx\n## STEP 2 - Write it\ny\n## Notes\nz": "read write-it",
    "### 🔍 Phase 0: Look\nx\n### 🔧 Phase 1\ny": "look step-2",
    "## Stage 1: A\n### Step 1: B\n### Step 2: C\n## Stage 2: D\n### Step 1: E\n": "a d",
    "## Step 1: A\n## Step 1b: B\n## Step 2: C\n": "a b c",
    "## My Checklist\nDo:\n\n1. **Look** at it\n   1. closely\n2. Say so\n": "look say-so",
    "## A\n### Step 1: B\n### Step 2: C\n## D\n### Step 1: E\n### Step 2: F\n": "",
    f"## Step 1: A\n## Step 2: B\n{FILLER}": "",
    "## Step 1: Cafe\u0301\n##\xa0Step\xa02: \u2714\ufe0f पढ़ें\n": "café पढ़ें",
    "## Step 1: Only\nx\n": "",
    "## Step 4: A\n## Step 5: B\n": "",
    "### 1. A tip\n### 2. Another\n": "",
    "## Checklist\n- [ ] a\n- [ ] b\n": "",
    "## Tips\n1. a\n2. b\n": "",
    "```\n## Step 1: A\n## Step 2: B\n```\n": "",
}


@pytest.mark.parametrize(("body", "path"), SKILLS.items(), ids=range(len(SKILLS)))
def test_a_skill_is_a_process_only_by_its_headings_or_its_checklist(place, body, path):
    file = save(place, "skills/tidy/SKILL.md", f"---\ndescription: Use when: untidy\n---\n{body}")
    if path:
        process = read(file)
        assert (process.name, process.description) == ("tidy", "Use when: untidy")
        assert Played(process).path == path
    else:
        assert survey_of(place.folder).found == {} and survey_of(place.folder).problems == []
        assert "This is no process" in reports(file, "warning")[0][1]


def test_a_skill_says_where_the_files_that_it_names_are(place):
    place.define("tidy/rules.md", "Rules")
    place.define("tidy/SKILL.md", "## Step 1: A\nRead rules.md.\n## Step 2: B\n")
    assert "`.waypost/definitions/tidy/`" in Lead(place.open(), "tidy").reply.step.prompt


TASKS = """
# Tasks: Tides

Use metres.

## Phase 1: Setup

**Purpose**: A start

- [x] T001 Make the folder
- [ ] T002 [P] Lint
  with care
- [ ] T003 [P] [US1] Format

**Checkpoint**: It builds

## Phase 2: Story

### Tests

- [ ] T004 [P] One
- [ ] T005 [P] Two (depends on T004, T099)

### Code

- [ ] TXXX [P] Three
- [ ] TXXX Four

## Example

```
- [ ] T100 Not a task
```
"""


def test_a_task_list_keeps_its_phases_its_order_and_what_may_overlap(place):
    process = read(file := save(place, "specs/001-tides/tasks.md", TASKS))
    assert (process.name, [stage.name for stage in process.stages]) == (
        "001-tides",
        ["setup", "story"],
    )
    assert {
        s.name: [process.steps[n].name for n in process.nodes[s.name].needs] for s in process.steps
    } == {
        "T001": [],
        "T002": ["T001"],
        "T003": ["T001"],
        "T004": ["T002", "T003"],
        "T005": ["T002", "T003", "T004"],
        "TXXX": ["T004", "T005"],
        "TXXX-2": ["TXXX"],
    }
    run = Played(process)
    assert run.path == "T002 T003 T004 T005 TXXX TXXX-2"
    assert all(part in run.prompts["T002"] for part in ("with care", "A start", "builds", "metres"))
    assert "builds" in run.prompts["T003"] and "builds" not in run.prompts["T004"]
    [(line, message)] = reports(file, "warning")
    assert line.startswith("- [ ] T005") and "'T099', which is no task" in message


def test_a_task_that_depends_on_a_later_one_is_refused(place):
    file = save(place, "todo.md", "- [ ] T1 a\n- [ ] T2 b (depends on T3)\n- [ ] T3 c\n")
    assert refusal(file).startswith("- [ ] T2 b (depends on T3) => `needs` makes a cycle")


def test_markdown_becomes_a_task_list_without_a_restart(place):
    place.define("notes/todo.md", "- [ ] T001 One\n")
    library = place.open().workspace.library
    assert library.survey().found == {}
    place.define("notes/todo.md", "- [ ] T001 One\n- [ ] T002 Two\n")
    assert [step.name for step in library.get("todo").steps] == ["T001", "T002"]


CHECKLIST = """
# Releasing

Work on a clean tree.

## Before

- [x] Install the tools
- [ ] Update [the changelog](CHANGELOG.md) with every change since the last tag
  - [ ] Thank the authors

## After

1. [ ] Run `make test`
2. [ ] Run `make test`
3. [ ] ✅
"""


def test_a_plain_checklist_is_a_playbook_of_its_boxes(place):
    process = read(save(place, "RELEASE.md", CHECKLIST))
    assert (
        Played(process).path == "update-the-changelog-with-every run-make-test run-make-test-2 item"
    )
    first = process.steps[1].prompt
    assert all(words in first for words in ("Thank the authors", "Before", "a clean tree"))


def test_a_search_takes_plain_boxes_only_from_a_file_that_is_named_as_a_checklist(place):
    for name in ("docs/Release-Checklist.md", "docs/checklist-template.md", "docs/tasks.md"):
        save(place, name, CHECKLIST)
    assert list(survey_of(place.folder).found) == ["Release-Checklist"]
