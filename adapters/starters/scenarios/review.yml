playbook: review
scenarios:
  - name: Each finding is challenged before it is reported
    inputs: {sides: [correctness, speed]}
    steps:
      scope: &scope {output: {purpose: Add a cache, files: [cache.py]}}
      look[2]: &found
        output: [{where: "cache.py:9", fault: It never evicts.}]
      merge: *found
      challenge: {output: {stands: true, evidence: A million keys take a gigabyte.}}
    expect:
      path: [scope, look, look, merge, challenge, report]
      outcome: success
      prompts: {look: speed, merge: It never evicts., report: A million keys}

  - name: A clean change still gets its report
    steps: {scope: *scope}
    expect: {path: [scope, look, look, look, look, merge, report], outcome: success}

  - name: A side that could not be reviewed fails the review
    steps: {scope: *scope, "look[2]": {result: failed}}
    expect: {path: [scope, look, look], outcome: failure}

  - name: An empty diff does not pass for a clean one
    steps: {scope: {output: {purpose: None, files: []}}}
    expect: {path: [scope, no-change], outcome: failure}
