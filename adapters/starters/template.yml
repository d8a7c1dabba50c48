# yaml-language-server: $schema=SCHEMA
name: TITLE
description: Say when an agent should use this. Agents search this line.

# mode: enforce  # Refuse a step out of order. The default, advise, allows it and records it.

steps:
  - id: plan
    prompt: Say what you will change and why.

  - id: build
    prompt: |
      Make the change.
      A prompt can be as long as you like.

  - id: test
    prompt: Run the tests.
    # Waypost checks these when the step is closed. Commands need `serve --allow-verify`.
    # verify: {files: [CHANGELOG.md], command: pytest -q}
    on_failure: {goto: build, max: 3}  # After three rounds the run waits for a person.

  - id: document
    prompt: Update the docs.
    required: false  # The agent may skip it.
    skipConditions: [internal_only]  # Waypost skips it if the agent declares this context.

  - id: review
    prompt: Show the diff and explain it.
    approval: required  # Closes only after `waypost approve RUN`.
