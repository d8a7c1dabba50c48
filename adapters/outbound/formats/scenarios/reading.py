"""Finding files of scenarios, and reading them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import UNSET

from waypost.adapters.outbound.formats.document import Broken, Document, lookup
from waypost.adapters.outbound.formats.playbooks.recognition import is_playbook
from waypost.adapters.outbound.formats.scenarios.shapes import (
    EntryShape,
    ExpectShape,
    ScenarioShape,
    ScenariosShape,
)
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.walking import SUFFIXES, is_visible
from waypost.application.scenarios.scenario import Entry, Expected, Keys, Scenario
from waypost.domain.core.vocabulary import Mode, stricter
from waypost.domain.expressions.tree import Json
from waypost.domain.expressions.values import Allowance, ExpressionError


def documents(path: Path, sources: Sources) -> Iterator[Document]:
    """The file, or those in the folder that hold scenarios."""
    if not sources.is_dir(path):
        with suppress(Broken):
            yield sources.document(path)
        return
    with suppress(Broken):
        files = [file for suffix in SUFFIXES for file in sources.tree(path, suffix)]
        for file in sorted(f for f in files if all(map(is_visible, f.relative_to(path).parts))):
            for document in documents(file, sources):
                if any(document.get(key) is not None for key in ("playbook", "scenarios")):
                    yield document


def read_file(document: Document) -> ScenariosShape:
    """Parse a file of scenarios. Raises `Broken`."""
    if is_playbook(document) or not isinstance(document.data, dict):
        what = "This is a playbook" if is_playbook(document) else "This holds no scenarios"
        document.error(f"{what}. Give a file that has `playbook` and `scenarios`.")
        raise Broken
    try:
        json.dumps(document.data, ensure_ascii=False, skipkeys=True, default=str).encode()
    except UnicodeEncodeError as error:
        half = f"{ord(error.object[error.start]):04x}"
        document.report("error", f"The escape \\u{half} is only half a character.", (), half)
        raise Broken from None
    except ValueError as error:
        document.error(f"The file holds a value that is no JSON: {error}.")
        raise Broken from None
    return document.parse(ScenariosShape)


def name_of(written: object, n: int) -> str:
    name = lookup(written, "name")
    return str(name).strip() if isinstance(name, str | int | float) else f"Scenario {n + 1}"


def read_scenario(document: Document, written: object, n: int, mode: Mode) -> Scenario:
    """Read a scenario, which may tighten the project's `mode` as a caller may. Raises `Broken`."""
    top = ("scenarios", n)

    def plain(value: object, *keys: str | int) -> Json:
        try:
            return Allowance().plain(value)
        except ExpressionError as error:
            document.error(f"{error}.", *top, *keys)
            raise Broken from None

    def entry(data: object, keys: Keys) -> Entry:
        if not isinstance(data, dict | None):
            example = "{output: VALUE}, {result: failed} or {answer: OPTION}"
            document.error(f"Expected an entry for '{keys[1]}', such as {example}.", *top, *keys)
            raise Broken
        said = document.parse(EntryShape, *top, *keys, data=data or {})
        has_output = said.output is not None or "output" in (data or {})
        output = plain(said.output, *keys, "output") if has_output else UNSET
        return Entry(
            keys, said.result, output, said.note, said.exit_code, said.check, said.answer,
            said.at_max, said.timed_out,
        )  # fmt: skip

    def entries(name: str, data: object) -> Entry | tuple[Entry, ...]:
        if isinstance(data, list):
            return tuple(entry(each, ("steps", name, visit)) for visit, each in enumerate(data))
        return entry(data, ("steps", name))

    shape = document.parse(ScenarioShape, *top, data={} if written is None else written)
    expect = shape.expect or ExpectShape()
    return Scenario(
        shape.name,
        stricter(mode, shape.mode or mode),
        shape.task,
        {name: plain(value, "inputs", name) for name, value in shape.inputs.items()},
        tuple(shape.context),
        {name: entries(name, data) for name, data in shape.steps.items()},
        Expected(
            None if expect.path is None else tuple(expect.path),
            expect.outcome,
            {name: plain(v, "expect", "outputs", name) for name, v in expect.outputs.items()},
            {name: tuple(texts) for name, texts in expect.prompts.items()},
        ),
    )
