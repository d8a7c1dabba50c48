"""Mistakes in scenarios. A line that ends in `# error: WORDS` must get that report."""

import pytest

from tests.fixtures.scenario_reports import reports

CASES = {
    "expectations that are not met": """
        - name: a
          expect:
            path:
              - plan
              - code  # error: After 'plan' (step 1) the run took 'count', where 'code' was expected
            outcome: failure  # error: The outcome is success, not failure.
            outputs:
              count: false  # error: is 0, not false
              test: x  # error: has not ended
            prompts:
              plan: Build  # error: lacks "Build". It is "Plan it."
              code: x  # error: never came to it
        - {name: b, expect: {path: []}}  # error: At the start the run took 'plan'
        - name: c
          steps: {plan: {output: [a]}, test: {result: failed}}
          expect: {outcome: success}  # error: 'test[1]' has reached its `max`
        - name: d
          steps: {count: {exit_code: 3}}
          expect:
            path: [plan, count, big]  # error: took no step, where 'big' was expected
            outcome: success  # error: exited with 3
        """,
    "what a run would refuse": """
        - name: a
          inputs: {strcit: true}  # error: did you mean strict?
        - name: b
          steps:
            plan:
              output: [1]  # error: $[0]: 1 is not of type 'string'
        - name: c
          mode: enforce
          steps:
            plan: {result: skipped}  # error: 'plan' is required
        - name: d
          steps: {plan: {output: [a]}, code: {check: failed}}  # error: The run does not end
        """,
    "entries that say nothing": """
        - name: a
          steps:
            test: {result: failed}  # warning: never came to 'test'
            plan:
              - {}
              - {result: failed}  # warning: has 2 entries, and was taken once
        """,
    "entries that their steps have no use for": """
        - name: a
          steps:
            pln: {}  # error: Did you mean 'plan'?
            plan[1]: {}  # error: It has no items.
            code[0]: {}  # error: Write 'code[1]'.
            build: {result: failed}  # error: such as 'code'
            plan: {answer: approve}  # error: nobody answers it
            code: {exit_code: 1}  # error: Write `check: failed`.
            test: {result: passed, exit_code: 1}  # error: cannot have passed
            count: {result: skipped}  # error: only its `when`
            big: {output: 1}  # error: The playbook decides that.
            docs: {check: failed}  # error: has no `verify`
            review: {answer: maybe}  # error: `approve` or `reject`
            pause: {timed_out: true}  # error: has no `timeout`
            ship: {answer: later}  # error: Its options: true, false.
            why: {at_max: approve}  # error: has no `max`
        - name: b
          expect:
            path: [plan, build]  # error: A path holds no groups.
            outputs: {cont: 1}  # error: Did you mean 'count'?
        """,
    "wrong keys and values": """
        - {name: a, expct: {outcome: failure}}  # error: Did you mean 'expect'?
        - {name: b, expect: {result: failure}}  # error: Did you mean 'outcome'?
        - {name: c, steps: {review: {approve: false}}}  # error: Did you mean 'answer'?
        - {name: d, steps: {test: failed}}  # error: such as {output: VALUE}
        - {name: e, steps: {test: [{result: red}]}}  # error: expected 'passed', 'failed' or
        - {name: f, expect: {path: plan}}  # error: expected a list of steps
        - {name: g, inputs: {strict: .nan}}  # error: is not a JSON value
        - {steps: {}}  # error: name: this key is required
        - Just words  # error: expected keys and values
        - {name: One, and two}  # error: put that text in quotes
        - {name: h, expect: {outcome: }}  # error: is empty
        - {name: i, steps: {plan: {output: }}}  # error: would be refused
        """,
    "an unknown playbook": """
        playbook: BOK  # error: Did you mean 'book'?
        scenarios: [{name: a}]
        """,
    "an empty file": "#  # error: This holds no scenarios.",
    "no scenarios": """
        playbook: book
        scenarios: []  # error: at least one entry
        """,
    "a misplaced key": """
        playbook: book
        scenarios: [{name: a}]
        expect: {outcome: failure}  # error: Unknown key 'expect'. Keys here
        """,
    "a playbook in place of scenarios": "steps: [{id: a, prompt: x}]  # error: This is a playbook.",
}


@pytest.mark.parametrize("name", CASES)
def test_each_mistake_is_told_at_its_line(place, name):
    reports(place, CASES[name])
