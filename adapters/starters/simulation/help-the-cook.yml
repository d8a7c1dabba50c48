# A routine for the simulated game. In one terminal:  waypost simulate game
# and in another:                                     waypost run help-the-cook --bridge game
name: Help the cook
description: Ask the simulation's cook what is wrong, then fetch three shrimps and cook them.
config:
  raw: Raw shrimps
  strict_steps: true

steps:
  - id: go-to-cook
    phase: ask
    action: GOTO
    args: 10 10 0
    await_condition: location:10,10
    timeout_ms: 10000
    on_failure: retry:2
  - id: talk
    phase: ask
    action: INTERACT_NPC
    args: Cook Talk-to
    await_condition: dialogue
    timeout_ms: 5000
    on_failure: retry:1
  - id: ask
    phase: ask
    mcp_tool: click_text
    args: {text: "What's wrong?"}
    on_failure: abort
  - id: listen
    phase: ask
    action: CLICK_CONTINUE
    repeat_until: no_dialogue
  - id: fetch
    phase: cook
    description: Take three raw shrimps from the barrel
    action: INTERACT_OBJECT
    args: Barrel Search
    repeat: 3
    on_failure: abort
  - id: go-to-range
    phase: cook
    action: GOTO
    args: 18 10 0
    await_condition: location:18,10
    timeout_ms: 10000
    on_failure: retry:2
  - id: cook
    phase: cook
    action: INTERACT_OBJECT
    args: Range Cook
    repeat_until: no_item:${raw}
    repeat_until_timeout_ms: 100
