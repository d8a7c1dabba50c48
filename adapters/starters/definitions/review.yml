name: Review a change
description: >-
  Review a branch or pull request from several sides at once, try to disprove each finding, and
  report those that stand. It changes no file.
category: development
tags: [review, audit, pull request, diff, branch, security]
inputs:
  base: {type: string, default: main, description: The branch or commit to compare with.}
  sides:
    type: array
    minItems: 1
    items: {type: string}
    description: What to look for. Each side gets a review of its own.
    default:
      - "correctness: edge cases, error paths, concurrency, and callers that the change breaks"
      - "tests: behavior that no test covers, and tests that would pass if the code were wrong"
      - "security: unchecked input, missing authorization, and secrets in code, logs or errors"
      - "design: code that repeats what the project has, needless layers, and stale docs"
steps:
  - id: scope
    prompt: |
      Read what has changed since this branch left {{ inputs.base }}, uncommitted work included.
      Return what the change is meant to do, and the files that it touches.
    returns:
      type: object
      required: [purpose, files]
      properties:
        purpose: {type: string}
        files: {type: array, items: {type: string}}
    read_only: true
    on_failure: stop

  - id: no-change
    when: not steps.scope.output.files
    finish: failure
    reason: Nothing differs from {{ inputs.base }}, so nothing was reviewed.

  - id: look
    for_each: inputs.sides
    parallel: true
    prompt: |
      Review the change since {{ inputs.base }} for one thing only, {{ item }}.
      Its purpose: {{ steps.scope.output.purpose }}
      Its files: {{ steps.scope.output.files | join(', ') }}
      Read the code around it too. Return the faults that the change brings in, or [].
    returns: &findings
      type: array
      items:
        type: object
        required: [where, fault]
        properties:
          where: {type: string, description: The file and line.}
          fault: {type: string, description: What goes wrong and when.}
    read_only: true
    on_failure: stop

  - id: merge
    prompt: |
      Return these findings as one list, the worst first, with each fault named once:
      {{ steps.look.output }}
    returns: *findings
    read_only: true
    on_failure: stop

  - id: challenge
    for_each: steps.merge.output
    parallel: 4
    prompt: |
      Try to disprove this finding at {{ item.where }}: {{ item.fault }}
      It stands only if you can name the input or the case that shows it.
    returns:
      type: object
      required: [stands, evidence]
      properties:
        stands: {type: boolean}
        evidence: {type: string}
    read_only: true
    on_failure: stop

  - id: report
    prompt: |
      Write the review for the change's author, and put it in your note. Say first whether the
      change can be merged. Then give each finding that stands, with its evidence and a remedy.
      The findings: {{ steps.merge.output }}
      The verdict on each, in the same order: {{ steps.challenge.output }}
    read_only: true
    on_failure: stop
