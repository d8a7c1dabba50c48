playbook: improve-a-playbook
scenarios:
  - name: A variant is written from the failures, and a person starts its trial
    inputs: &feature {playbook: feature}
    steps:
      failed: {output: {runs: [{run_id: 9f2c}]}}
      evidence: {output: The migration was forgotten.}
      check: [{result: failed}, {}]
    expect:
      path: [findings, failed, evidence, write, check, write, check, decide, recheck, start]
      outcome: success
      prompts: {write: The migration was forgotten.}

  - name: A variant that is edited after it was shown is not tried
    inputs: *feature
    steps:
      failed: {output: {runs: []}}
      recheck: {output: Another difference}
    expect: {path: [findings, failed, write, check, decide, recheck, changed], outcome: failure}
