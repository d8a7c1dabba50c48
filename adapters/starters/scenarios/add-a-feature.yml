playbook: add-a-feature
scenarios:
  - name: A failing test sends the work back
    steps: {test: [{result: failed}]}
    expect: {path: [clarify, design, implement, test, implement, test, document], outcome: success}

  - name: A small internal change needs no design and no docs
    context: [small_change, internal_only]
    expect: {path: [clarify, implement, test], outcome: success}
