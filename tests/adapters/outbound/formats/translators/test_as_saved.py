"""The manual's example of each format: as editors save it, and as a slip may leave it."""

import json
import os
import re
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from tests.fixtures.manual import files_of
from tests.fixtures.translations import read, survey_of

PAGES = ["markdown", "spec-kit", "archon", "workrail", "rasa"]
EXAMPLES = int(os.environ.get("WAYPOST_TEST_EXAMPLES", "60"))


def _tabs(name, text):
    """YAML allows a tab only between a key and its value."""
    if name.endswith((".md", ".json")):
        return re.sub(r"(?m)^(#+|-|\d\.) ", "\\1\t", re.sub(r"(?m)^  +", "\t", text))
    return re.sub(r"(?m)^( *(?:- )?(?:id|name|type|collect)): ", "\\1:\t", text)


SAVED = {
    "bom": lambda _, text: f"\ufeff{text}",
    "crlf": lambda _, text: text.replace("\n", "\r\n"),
    "trailing": lambda _, text: text.replace("\n", "  \n"),
    "tabs": _tabs,
    "no last newline": lambda _, text: text.rstrip(),
    "all": lambda name, text: "\ufeff" + _tabs(name, text).replace("\n", " \t\r\n"),
}


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(errors="surrogatepass"))
    return survey_of(folder)


@pytest.mark.parametrize("page", PAGES)
def test_a_file_as_people_save_it_gives_the_same_definition(tmp_path, page):
    files = files_of(f"docs/formats/{page}.md")
    clean = written(tmp_path, files)
    assert clean.found and not [each for each in clean.problems if each.severity == "error"]
    for how, save in SAVED.items():
        saved = written(tmp_path, {name: save(name, text) for name, text in files.items()})
        assert (saved.found, saved.problems) == (clean.found, clean.problems), how


WORDS = """id type prompt steps nodes loop body when if else then next END var and not equals kind
command bash script runtime uv approval message decisions on_reject include workflow with from
fan_out items retry until max_iterations loop_group shell run gate switch cases while fan-out step
fan-in wait_for condition expression requireConfirmation runCondition templateCall templateId
parallel parallelDelegations workflowId forEach for count maxIterations promptBlocks collect call
link set_slots rejections noop action default inputs values initial_value cancel returns""".split()  # noqa: SIM905
BITS = [
    *("{{", "}}", "${{", "$", "'", '"', "`", "\\", "\n", "\0", " ", "|", "(", "[", "<<E", "$(("),
    *("inputs.a", "steps.test.output", "item", "$test.output", "$INPUTS.a", "$LOOP_PREV.a.output"),
    *(" == ", " and ", "slots.town", "test", "1", "## Steps", "### 1.", "- [ ] T1", "```", "---"),
]
texts = st.lists(st.sampled_from(BITS), max_size=5).map("".join) | st.sampled_from(WORDS)
scalars = st.one_of(texts, st.sampled_from([None, True, False, 0, -1, 2, 1.5, 10**30, 1e308]))
values = st.recursive(
    scalars,
    lambda part: st.lists(part, max_size=2) | st.dictionaries(texts, part, max_size=2),
    max_leaves=4,
)


def _holders(data):
    if isinstance(data, dict | list) and data:
        yield data
        for value in data.values() if isinstance(data, dict) else data:
            yield from _holders(value)


def _spoilt(name, text, draw):
    if name.endswith(".md") or not draw(st.integers(0, 5)):
        start = draw(st.integers(0, len(text)))
        return text[:start] + draw(texts) + text[start + draw(st.integers(0, 20)) :]
    data = YAML(typ="safe").load(text)
    for _ in range(draw(st.integers(1, 3))):
        holders = list(_holders(data))
        holder = holders[draw(st.integers(0, len(holders) - 1))]
        key = draw(st.sampled_from([*holder] if isinstance(holder, dict) else range(len(holder))))
        other = deepcopy(holders[draw(st.integers(0, len(holders) - 1))])
        longer = texts.map(lambda more, old=holder[key]: f"{old}{more}")
        key = (
            draw(st.sampled_from([key, draw(st.sampled_from(WORDS))]))
            if isinstance(holder, dict)
            else key
        )
        holder[key] = draw(st.one_of(values, longer, st.just(other)))
    return json.dumps(data, indent=1)


@pytest.mark.parametrize("page", PAGES)
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_any_slip_gets_a_clear_error_or_a_definition_that_converts(tmp_path_factory, page, data):
    files, folder = files_of(f"docs/formats/{page}.md"), tmp_path_factory.mktemp("slip")
    name = data.draw(st.sampled_from(list(files)))
    files[name] = _spoilt(name, files[name], data.draw)
    survey = written(folder, files)
    for each in survey.problems:
        assert each.line >= 1 and each.path.startswith(str(folder)) and each.message[-1] in ".?"
    for found in survey.found.values():
        if found.definition.kind == "playbook":
            read(found.path, folder)
