playbook: fix-a-bug
scenarios:
  - name: A red test, a fix and a review
    expect: {path: [reproduce, fix, test, review], outcome: success}

  - name: Nothing is fixed until a test has failed
    steps: {reproduce: {check: failed}}
    expect: {path: [reproduce, reproduce, reproduce], outcome: waiting}

  - name: A fix that breaks another test is sent back
    steps: {test: [{check: failed}]}
    expect: {path: [reproduce, fix, test, fix, test, review], outcome: success}

  - name: A rejected fix is made and tested again
    steps: {review: [{answer: reject, note: This hides the symptom.}]}
    expect: {path: [reproduce, fix, test, review, fix, test, review], outcome: success}
