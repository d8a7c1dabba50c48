"""What `check` finds in a playbook. A line that ends in `# error: WORDS` must get that report."""

import re
from textwrap import dedent

import pytest

from tests.fixtures.surveys import problems, survey

INPUTS = """\
inputs:
  slug: {type: string}
  risk: {enum: [low, high], default: low}
  size: {type: integer, default: 1}
steps:
"""
USED = """\
inputs: {title: {type: string}, draft: {type: boolean, default: false}}
steps:
  - {id: push, run: git push}
  - {id: open, prompt: "Open {{ inputs.title }}", returns: {properties: {url: {type: string}}}}
"""
MARK = re.compile(r" +# (error|warning): (.*)")

CASES = {
    "unknown names": """
        - {id: a, prompt: "{{ inputs.slgu }}"}  # error: Did you mean 'slug'?
        - {id: b, prompt: "{{ steps.aa.output }}"}  # error: no step 'aa'. Did you mean 'a'?
        - {id: c, prompt: x, when: steps.a.outputs}  # error: Did you mean 'output'?
        - {id: d, prompt: x, when: risk == 'high'}  # error: Did you mean 'inputs.risk'?
        - {id: e, prompt: x, when: inputs.risk == high}  # error: Put text in quotes
        - {id: f, prompt: x, when: a.output}  # error: Did you mean 'steps.a.output'?
        - {id: h, prompt: "{{ run.name }}"}  # error: It has: id, task, dir.
        - {id: i, value: inputs.slgu}  # error: Did you mean 'slug'?
        - {id: j, ask: "{{ inputs.colour }}?"}  # error: Declare it under `inputs`.
        """,
    "habits from other tools": """
        - {id: a, ask: Go on, options: [approve, Reject]}  # warning: goes on after `reject`
        - {id: b, ask: Go on, options: [approve, reject]}
        - {id: c, finish: failure, when: steps.b.output == 'reject'}
        - {id: d, prompt: x, for_each: range(inputs.size)}  # error: write `until: loop.index >= N`
        """,
    "the line inside a long prompt": """
        - id: a
          prompt: |
            First {{ inputs.slug }}.

            Then {{ inputs.rsk }}.  # error: Did you mean 'risk'?
        """,
    "declared fields": """
        - {id: a, prompt: x, returns: {type: object, properties: {ok: {type: boolean}}}}
        - {id: b, prompt: x, when: steps.a.output.okay}  # error: Did you mean 'ok'?
        - {id: c, prompt: "{{ steps.b.output.ok }}"}  # warning: Give it a `returns`.
        - {id: d, prompt: "{{ inputs.slug.length }}"}  # error: Write `| length`.
        - {id: e, prompt: "{{ steps.a.exit_code }}"}  # warning: Only a `run` step
        - {id: f, prompt: x, returns: {type: array, items: {properties: {path: {}}}}}
        - {id: g, for_each: steps.f.output, prompt: "{{ item.pth }}"}  # error: mean 'path'?
        - {id: h, prompt: "{{ steps.g.output.path }}"}  # error: Take an item first
        - {id: i, prompt: x, when: vars.nothing}  # warning: may stay null
        """,
    "a step that cannot have ended": """
        - {id: a, prompt: "{{ steps.b.output }}"}  # error: It comes after 'a'.
        - {id: b, prompt: "{{ steps.b.note }}"}  # error: can read itself in `until`
        - id: c
          parallel: true
          steps:
            - {id: d, run: make}
            - {id: e, prompt: "{{ steps.d.output }}"}  # error: add 'd' to the `needs` of 'e'
            - {id: f, value: steps.c.result}  # error: It holds 'f'.
        """,
    "syntax": """
        - {id: a, prompt: x, when: inputs.risk = 'high'}  # error: Compare with `==`.
        - {id: b, prompt: x, when: inputs.size + 1 > 2}  # error: no arithmetic
        - {id: c, prompt: x, when: inputs.slug | lenght}  # error: Did you mean 'length'?
        - {id: d, prompt: x, when: "{{ inputs.risk }} == 'low'"}  # error: around all of it
        - {id: e, prompt: x, when: inputs.slug.startswith('a')}  # error: Nothing can be called.
        - {id: f, prompt: x, when: inputs.slug && inputs.size}  # error: Write `and`
        - {id: j, prompt: x, when: inputs.slug AND inputs.size}  # error: Write `and`
        - {id: g, prompt: "{{ inputs.slug }"}  # error: Close it with `}}`
        - {id: h, for_each: [1], steps: [{id: i, run: x, when: item is odd}]}  # error: no `is`
        """,
    "conditions that cannot go both ways": """
        - {id: a, run: make, returns: {type: boolean}}
        - {id: b, run: x, when: steps.a.output == 'true'}  # warning: Take away the quotes.
        - {id: c, run: x, when: steps.a.result == 'success'}  # warning: one of "passed"
        - {id: d, run: x, when: inputs.risk == 'hihg'}  # warning: one of "low", "high"
        - {id: e, run: x, when: inputs.risk == 'low' or 'high'}  # warning: always hold
        - {id: f, run: x, when: steps.a.result}  # warning: holds however the step ended
        - {id: g, run: x, when: steps.a.exit_code != 0}  # warning: `on_failure: continue`
        - {id: h, run: x, when: steps.b.output > 3}  # warning: Use `| float`
        - {id: i, run: x, when: inputs.size | length > 1}  # warning: `length` fails on it
        - {id: j, run: x, until: steps.a.output}  # warning: No round can change
        """,
    "loops": """
        - {id: a, prompt: x, for_each: inputs.slug}  # warning: `for_each` takes a list
        - {id: b, prompt: x, for_each: [1, 2], when: item == 1}  # error: judged once
        - {id: c, prompt: "{{ item }}"}  # warning: only inside a `for_each`
        - {id: d, prompt: x, when: loop.index > 1}  # error: only inside a `for_each` or an `until`
        - {id: e, for_each: [1], as: steps, prompt: x}  # error: cannot name an item
        - {id: f, for_each: [1], steps: [{id: g, prompt: "{{ loop.idx }}"}]}  # error: 'index'?
        - {id: h, prompt: "{{ steps.g.output }}"}  # warning: steps.f.output lists every item's
        - {id: "i[1]", prompt: x}  # error: holds a bracket
        """,
    "a cycle of needs": """
        - {id: a, prompt: x, needs: [b]}  # error: a needs b needs a
        - {id: b, prompt: x}
        """,
    "needs and routes that lead nowhere": """
        - {id: group, steps: [{id: inner, run: x}]}
        - {id: a, run: x, needs: [gruop]}  # error: Did you mean 'group'?
        - {id: f, run: x, needs: "group, a"}  # error: as in [group, a]
        - {id: b, run: x, needs: [inner]}  # error: Let 'b' need 'group'.
        - {id: c, run: x, on_failure: {goto: inner}}  # error: such as 'group'
        - {id: d, run: x, on_failure: retry}  # error: `stop` or `continue`
        - {id: e, run: x, on_failure: [{goto: a}, {goto: b}]}  # warning: never taken
        """,
    "values in commands": """
        - {id: a, run: "echo {{ inputs.slug }}"}  # error: `env: {SLUG: "{{ inputs.slug }}"}`
        - {id: b, prompt: x, verify: "ls {{ steps.a.output }}"}  # error: write "$A" in the command
        - {id: c, run: "echo ${{ inputs.slug }}"}  # warning: by `env`
        - {id: d, run: "echo {{ slug }}"}  # warning: by `env`
        - {id: e, run: 'echo "$SLUG"'}  # warning: `env: {SLUG: "{{ inputs.slug }}"}`
        - {id: f, run: x, env: {SLUG: inputs.slug}}  # warning: write "{{ inputs.slug }}"
        - {id: g, run: x, env: {a-b: 1}}  # error: cannot name a variable
        - {id: h, run: x, env: {WAYPOST_STEP: 1}}  # warning: sets WAYPOST_STEP itself
        """,
    "braces that stay as written": """
        - {id: a, prompt: "{{ slug }}"}  # warning: Did you mean `inputs.slug`?
        - {id: b, prompt: "{{ step.a.output }}"}  # warning: Did you mean `steps`?
        - {id: c, prompt: "${{ inputs.slug }}"}  # warning: Take away the `$`.
        - {id: d, prompt: "{% if inputs.slug %}"}  # warning: `{{ A if C else B }}`
        """,
    "schemas": """
        - {id: a, prompt: x, returns: {$ref: "https://example.com/s"}}  # error: is remote
        - {id: b, prompt: x, returns: {$ref: "#/$defs/none"}}  # error: names no schema
        - {id: c, prompt: x, returns: {type: list}}  # error: Did you mean 'array'?
        - {id: d, prompt: x, returns: {ok: boolean}}  # warning: under `properties`
        - {id: e, prompt: x, returns: {properties: {a: string}}}  # error: Write {type: string}.
        - {id: f, prompt: x, returns: {pattern: "("}}  # error: is not a 'regex'
        - {id: g, prompt: x, returns: {type: string, enum: [1]}}  # warning: Put it in quotes.
        - {id: h, run: x, returns: {properties: {url: {}}, required: [uri]}}  # warning: 'url'?
        - {id: i, value: 3, returns: {type: string}}  # error: does not fit `returns`
        """,
    "inputs": """
        inputs:
          a: string  # error: such as {type: string}
          b: {type: string, required: true}  # error: required unless it has a `default`
          c: {type: integer, default: "3"}  # error: Take away its quotes.
          d: {enum: [x], default: y}  # error: The default does not fit
          e: {type: string, default: null}
        steps: [{id: a, prompt: x}]
        """,
    "other playbooks": """
        - {id: a, uses: pr}  # error: needs the input 'title'
        - {id: b, uses: prr}  # error: Did you mean 'pr'?
        - {id: c, uses: pr, with: {title: x, drfat: true}}  # error: Did you mean 'draft'?
        - {id: d, uses: pr, with: {title: x, draft: 3}}  # error: is not of type 'boolean'
        - {id: e, uses: pr, with: {title: "{{ inputs.size }}"}}  # warning: Add `| string`.
        - {id: f, uses: pr, with: {title: inputs.slug}}  # warning: is plain text here
        - {id: g, prompt: "{{ steps.f.output.uri }}"}  # error: Did you mean 'url'?
        - {id: h, prompt: "{{ steps.f.open.output }}"}  # error: Write steps['f.open']
        - {id: i, prompt: x, on_failure: f.push}  # error: is inside 'f'
        - {id: j, uses: book}  # error: book uses book
        - {id: k, uses: ../../../pr}  # error: outside the project
        """,
    "gates and checks that the agent can avoid": """
        - {id: a, prompt: x, returns: {type: boolean}}
        - {id: b, prompt: x, approval: {when: steps.a.output}}  # warning: The gate of 'b'
        - {id: c, value: not steps.a.output}
        - {id: d, ask: "Go?", when: steps.c.output}  # warning: the agent controls
        - id: e
          when: steps.a.result == 'passed'  # warning: The check of 'f'
          steps: [{id: f, prompt: x, verify: make}]
        """,
    "gates that nothing leads past": """
        - {id: a, run: x, on_failure: c}  # warning: does not skip 'b'
        - {id: b, ask: "Go?"}
        - {id: c, finish: success, when: inputs.risk == 'low'}  # warning: 'd' lies ahead
        - {id: d, prompt: x, approval: required}
        - {id: e, finish: failure}  # warning: 'f' is never reached
        - {id: f, prompt: x}
        """,
    "parallel writers": """
        - id: a
          parallel: true  # warning: 'b' and 'c' may write at the same time
          steps: [{id: b, prompt: x}, {id: c, prompt: x}]
        - {id: d, for_each: [1, 2], parallel: 2, prompt: x}  # warning: The items of 'd'
        """,
    "keys that clash": """
        - {id: a, run: x, ask: "Why?"}  # error: both `run` and `ask`
        - {id: b, prompt: x, verify: {command: x, expect: fail, keep: true}}  # error: cannot go
        - {id: c, prompt: x, verify: {files: [x], expect: fail}}  # error: needs a `command`
        - {id: d, ask: "Go?", options: [a, a]}  # error: appears twice
        - {id: e, ask: "Go?", options: ["{{ inputs.slug }}"]}  # error: fixed text
        - {id: f, wait: 2m, timeout: 1m}  # warning: always fails
        - {id: g, run: x, shell: bash, agent: mine}  # warning: `agent` does nothing
        - {id: h, prompt_file: gone.md}  # error: starts from the playbook's folder
        - {id: i, prompt: x, if: inputs.slug}  # warning: Did you mean 'when'?
        """,
    "values that plainly mean something else": """
        inputs: [a]  # warning: 'inputs' is ignored
        steps:
          - {id: a, prompt: x, when: after the standup}  # warning: 'when' is ignored
          - {id: b, prompt: x, timeout: 30}  # warning: with its unit
          - {id: c, prompt: x, run: make}  # warning: the step has a prompt
          - {id: d, prompt: x, max: 3}  # warning: it goes with `until`
          - {id: e, prompt: x, returns: a summary}  # warning: 'returns' is ignored
          - {id: f, prompt: x, needs: a quiet room}  # warning: the ids of steps
          - {id: g, prompt: x, when: "${{ github.ref }}"}  # warning: with no `$`
        """,
    "braces that YAML takes for a map": """
        - id: a
          prompt: {{ inputs.slug }}  # error: in quotes
        """,
    "nothing in what is right": """
        - {id: a, run: 'for slug in a b; do echo "$slug $HOME"; done', on_failure: continue}
        - {id: b, run: "docker inspect -f '{{ .Id }}' x", when: steps.a.exit_code != 0}
        - {id: c, prompt: "Keep ${{ secrets.KEY }} and {{ user.name }} as they are."}
        - {id: d, run: 'echo "$SLUG"', env: {SLUG: "{{ inputs.slug }}"}, on_failure: stop-here}
        - {id: e, prompt: x, approval: {when: inputs.risk == 'high'}}
        - id: f
          until: steps.h.output.done or loop.index > 5
          steps:
            - {id: g, prompt: "Last time: {{ steps.h.output.why }}"}
            - {id: h, prompt: x, returns: {properties: {done: {}, why: {}}}}
        - id: i
          for_each: [[1], [2]]
          as: row
          steps: [{id: j, for_each: row, prompt: "{{ row }} {{ item }} {{ vars.why }}"}]
        - {id: k, ask: "Go?", options: [yes, no]}
        - {id: l, uses: pr, with: {title: "{{ inputs.slug }}"}, when: steps.k.output == 'yes'}
        - {id: done, finish: success}
        - {id: stop-here, finish: failure, reason: "{{ steps.d.note }}"}
        """,
}


@pytest.mark.parametrize("name", CASES)
def test_check_finds(place, name):
    text = dedent(CASES[name]).lstrip("\n")
    lines = (INPUTS * text.startswith("-") + text).splitlines()
    place.define("pr.yml", USED)
    place.define("book.yml", "\n".join(MARK.sub("", line) for line in lines))
    marks = [
        (n, *found.groups()) for n, line in enumerate(lines, 1) if (found := MARK.search(line))
    ]
    found = sorted((line, severity, message) for severity, line, message in problems(place))
    assert [each[:2] for each in found] == [mark[:2] for mark in marks], found
    for (*_, message), (*_, words) in zip(found, marks, strict=True):
        assert words in message
    assert ("book" in survey(place).found) == all(mark[1] != "error" for mark in marks)


def test_a_mistake_in_a_prompts_file_names_that_file_and_its_line(place):
    prompt = place.define("prompts/plan.md", "# Plan\r\n\r\nWrite {{ inputs.slgu }}.\r\n")
    place.define("book.yml", INPUTS + "- {id: a, prompt_file: prompts/plan.md}")
    [problem] = survey(place).problems
    assert (problem.path, problem.line) == (str(prompt), 3)


def test_a_cycle_through_several_playbooks_is_named_in_each(place):
    for name, used in ("ab", "bc", "ca"):
        place.define(f"{name}.yml", f"steps:\n  - {{id: one, uses: {used}}}")
    cycles = {message.split(": ")[1].split(".")[0] for *_, message in problems(place)
              if "cycle" in message}  # fmt: skip
    assert cycles == {"a uses b uses c uses a", "b uses c uses a uses b", "c uses a uses b uses c"}
    assert not survey(place).found


def test_uses_may_be_eight_levels_deep(place):
    place.define("level0.yml", "steps: [{id: a, prompt: x}]")
    for n in range(1, 10):
        place.define(f"level{n}.yml", f"steps: [{{id: a, uses: level{n - 1}}}]")
    assert set(survey(place).found) == {f"level{n}" for n in range(9)}
    [problem] = survey(place).problems
    assert problem.path.endswith("level9.yml") and "'uses_depth'" in problem.message
    assert "level9" in survey(place, uses_depth=9).found
