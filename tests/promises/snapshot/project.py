"""Definitions of each kind that use many keys, so that their replies do too."""

from tests.promises.generator.catalogs import catalog_files
from tests.promises.generator.dialogues import FLOWS

BOT_ACTIONS = (
    "initialize_project",
    "gather_context",
    "decide_planning_criteria",
    "ACTION",
    "build_knowledge",
)

PLAYBOOK = """\
name: Cut a release
description: Publish a new version.
category: releases
tags: [release]
metadata: {owner: anyone}
agentInstructions: Be careful.
skipConditions: [{condition: trivial, message: Just do it.}]
validationRules: [{rule: Check twice., phases: [late]}]
phases:
  - phase: early
    description: Get ready.
    steps:
      - {id: notes, prompt: Write notes., outputs: [notes]}
      - {id: announce, prompt: Announce it., prerequisites: {skipConditions: [quiet]}}
      - id: build
        prompt: Build it.
        prerequisites: {requiredContext: [budget], optionalContext: [logo], mcpServers: [git]}
        dependencies: [notes]
  - phase: late
    steps:
      - {id: test, prompt: Test it., verify: {files: [game]}, on_failure: {goto: build, max: 1}}
      - {id: tag, prompt: Tag it., approval: required}
      - {id: rest, prompt: Rest., required: false}
"""

GRAPH = """\
inputs: {slug: {type: string}}
steps:
  - {id: plan, prompt: "Plan {{ inputs.slug }}.", returns: {type: array}}
  - {id: build, for_each: steps.plan.output, parallel: true, prompt: "Build {{ item }}."}
  - {id: ship, ask: Ship it?, options: [now, never]}
  - {id: drop, when: steps.ship.output == 'never', finish: failure}
"""

ROUTINE = """\
description: Fetch some grain.
steps:
  - {id: take, phase: fetch, action: TAKE, args: Grain, await_condition: "has_item:Grain"}
  - {id: more, action: TAKE, args: Grain, repeat_until: "inventory_count:>=2"}
  - {id: drop, action: DROP, args: Gold, skip_if: "no_item:Gold", on_failure: "retry:1"}
loop: {enabled: true, repeat_from_step: take, stop_conditions: ["has_item:Grain"]}
"""


def define(place):
    behavior = "BOT/behaviors/BEHAVIOR"
    actions = [{"name": name, "instructions": ["Do it."]} for name in BOT_ACTIONS]
    files = catalog_files("catalog") | {
        "playbook.yml": PLAYBOOK,
        "graph.yml": GRAPH,
        "dialogue.yml": FLOWS,
        "routine.yml": ROUTINE,
        "BOT/bot_config.json": {"name": "BOT", "behaviors": ["BEHAVIOR"], "instructions": "Go."},
        f"{behavior}/behavior.json": {"actions_workflow": {"actions": actions}},
        f"{behavior}/guardrails/required_context/key_questions.json": {"questions": ["Why?"]},
        f"{behavior}/guardrails/required_context/evidence.json": {"evidence": ["A sketch"]},
        f"{behavior}/guardrails/strategy/typical_assumptions.json": {"typical_assumptions": ["No"]},
        f"{behavior}/guardrails/strategy/decision_criteria/cost.json": {"question": "How dear?"},
        f"{behavior}/rules/short.json": {"description": "Keep it short."},
    }
    for name, content in files.items():
        place.define(name, content)
