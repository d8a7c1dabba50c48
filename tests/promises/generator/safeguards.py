"""Gates, checks and routes, which playbooks and bots share."""

HELD_CHECK = {"command": "while test -e hold; do sleep 0.05; done; test -e proof"}
"""It runs for as long as the player holds checks, and passes if the project has the proof."""


def some_safeguards(recorder, targets):
    """`targets` are the steps that a failure may lead to."""
    check = recorder.pick({"files": ["proof"]}, {"command": "echo Looked.; test -e proof"})
    route = {"goto": recorder.pick(*targets), "max": recorder.pick(0, 0, 1, 2)}
    return (
        recorder.maybe(0.18, approval="required")
        | recorder.maybe(0.18, verify=check)
        | recorder.maybe(0.35, on_failure=route)
    )


def maybe_give_proof(recorder):
    if recorder.chance(0.6):
        recorder.call("write", path="proof", text="")
