# Waypost runs the tests itself if its server has --allow-verify. Keep `command` true to the project.
name: Fix a bug
description: Reproduce a bug with a test, fix its cause, and have a person review the change.
category: development
tags: [bug, fix, regression, crash, error]
steps:
  - id: reproduce
    prompt: |
      Write a test that fails because of the bug, and watch it fail for the reason reported.
      Change nothing else yet. In your note, name the test and quote its failure.
      If you cannot reproduce the bug, report the result as failed and say what you tried.
    verify:
      command: &tests pytest -q
      expect: fail  # A test that was never red proves nothing.
    on_failure: {goto: reproduce, max: 2}  # After that, a person is asked.

  - id: fix
    prompt: |
      Find the cause, then make the smallest change that passes the test.
      Do not weaken or delete a test. In your note, say what the cause was.
    on_failure: {goto: fix, max: 2}

  - id: test
    prompt: |
      Look for the same mistake elsewhere, then run the whole test suite.
      If anything fails, report the result as failed and say what.
    verify: {command: *tests, keep: true}  # They run again if the code changes later.
    on_failure: {goto: fix, max: 3}

  - id: review
    prompt: Show the diff. Explain the cause, the fix, and anything else that it could affect.
    approval: required
    on_failure: {goto: fix, max: 3}
