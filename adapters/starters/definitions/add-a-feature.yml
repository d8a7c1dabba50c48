name: Add a feature
description: Agree on what a small feature should do, build it with tests, and document it.
category: development
tags: [feature, add, build, implement, change]
phases:
  - phase: plan
    description: Know what done looks like before writing code
    steps:
      - id: clarify
        prompt: |
          State who needs this and what they will be able to do, as three to five checks that
          could fail. Ask about whatever you would otherwise have to guess.
        outputs: [acceptance_checks]
      - id: design
        prompt: |
          Read the code that this touches. Sketch two ways to build it, choose one, and say why.
          List the interfaces and stored data that would change.
        required: false
        skipConditions: [small_change]
  - phase: build
    description: Make the checks pass
    steps:
      - id: implement
        prompt: Write a test for each acceptance check, then the code. Follow the style around it.
        prerequisites: {requiredContext: [acceptance_checks]}
      - id: test
        prompt: Run the whole suite and the linters. If anything fails, report the result as failed.
        on_failure: {goto: implement, max: 3}
      - id: document
        prompt: Rewrite whatever the change has made untrue in the docs, and try each example.
        required: false
        skipConditions: [internal_only]
