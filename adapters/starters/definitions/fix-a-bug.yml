name: Fix a bug
description: Reproduce a bug with a test, fix its cause, and have a person review the change.
category: development
tags: [bug, fix, regression, crash, error]
steps:
  - id: reproduce
    prompt: |
      Write a test that fails because of the bug, and watch it fail for the reason reported.
      Change nothing else yet. In your note, name the test and quote its failure.
  - id: fix
    prompt: |
      Find the cause, then make the smallest change that passes the test.
      Do not weaken or delete a test. In your note, say what the cause was.
  - id: test
    prompt: Run the whole test suite. If anything fails, report the result as failed and say what.
    # To have waypost run the suite itself, name your command and serve with --allow-verify:
    # verify: {command: pytest -q}
    on_failure: {goto: fix, max: 3}
  - id: review
    prompt: Show the diff. Explain the cause, the fix, and anything else that it could affect.
    approval: required
    on_failure: {goto: fix, max: 3}
