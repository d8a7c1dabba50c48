playbook: release
scenarios:
  - name: A release is tagged and pushed
    inputs: &inputs {version: 1.4.0}
    steps:
      commits: &commits {output: 3f2a1c9 Export to CSV}
      decide: {answer: push}
    expect:
      path: [ready, commits, changelog, bump, test, decide, tag, push]
      outcome: success
      prompts: {changelog: [1.4.0, Export to CSV]}

  - name: The person keeps the tag at home
    inputs: *inputs
    steps: {commits: *commits, decide: {answer: tag-only}}
    expect: {path: [ready, commits, changelog, bump, test, decide, tag], outcome: success}

  - name: A cancelled release is not tagged
    inputs: *inputs
    steps: {commits: *commits, decide: {answer: cancel}}
    expect: {path: [ready, commits, changelog, bump, test, decide, cancelled], outcome: failure}

  - name: Red tests are never offered for release
    inputs: *inputs
    steps: {commits: *commits, test: {result: failed}}
    expect: {path: [ready, commits, changelog, bump, test, bump, test], outcome: waiting}

  - name: Uncommitted changes stop it at once
    inputs: *inputs
    steps: {ready: {result: failed}}
    expect: {path: [ready], outcome: failure}

  - name: There is nothing to release
    inputs: *inputs
    expect: {path: [ready, commits, nothing-new], outcome: failure}
