"""Every promised name as one line of text. Running this module adds new ones to the snapshot."""

import inspect
import json
import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import waypost
from tests.promises.snapshot import python_replies, stored, tour
from tests.reference import commands, tools
from waypost.adapters.settings import Settings
from waypost.domain.core.limits import Limits

SNAPSHOT = Path(__file__).with_name("interface.json")
PARTS = (
    "playbooks",
    "bots",
    "guidance",
    "dialogues",
    "routines",
    "runs",
    "approvals",
    "statistics",
    "attestations",
    "commits",
    "experiments",
)
INTERNAL = {(f"app.{part}", method) for part in PARTS[:5] for method in ("resume", "finish")}
"""How `app.runs` reaches each kind."""


def parameters(name, function):
    """A line for each parameter, so that adding an optional one changes no other line."""
    yield name
    for n, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else n
        default = re.sub(r" at 0x\w+", "", repr(parameter.default))
        need = "required" if parameter.default is parameter.empty else f"= {default}"
        yield f"{name}({place}: {parameter.name} {need})"


def members(name, cls):
    for method, function in inspect.getmembers(cls, inspect.isfunction):
        if not method.startswith("_") and (name, method) not in INTERNAL:
            yield from parameters(f"{name}.{method}", function)
            returned = function.__annotations__.get("return")
            for field in getattr(returned, "__struct_fields__", ()):
                yield f"{name}.{method} -> {field}"


def python():
    for name in waypost.__all__:
        public = getattr(waypost, name)
        yield f"waypost.{name}"
        if inspect.isfunction(public):
            yield from parameters(f"waypost.{name}", public)
        else:
            yield from members(f"waypost.{name}", public)
            yield from (
                f"waypost.{name}.{field}" for field in getattr(public, "__struct_fields__", ())
            )
            if inspect.isfunction(public.__init__) and name.endswith(
                ("Engine", "Catalog", "Provider")
            ):
                yield from parameters(f"waypost.{name}", public.__init__)
    with TemporaryDirectory() as folder, waypost.open(folder) as app:
        for part in PARTS:
            yield from members(f"app.{part}", type(getattr(app, part)))


def command_line():
    for path, command in commands():
        yield path
        for parameter in command.params:
            takes = " VALUE" * (isinstance(parameter, click.Option) and not parameter.is_flag)
            for flag in parameter.opts:
                yield f"{path} {flag}{takes}{' required' * parameter.required}"


def tool_schemas():
    for tool in tools():
        yield f"{tool.name} requires {sorted(tool.input_schema.get('required', []))}"
        for name, shape in tool.input_schema["properties"].items():
            yield f"{tool.name}({name}: {shape['type']})"
            yield from (f"{tool.name}({name}: {value})" for value in shape.get("enum", ()))


@cache
def current():
    seen = tour.keys_seen()
    return {
        "python": set(python()),
        "commands": set(command_line()),
        "tools": set(tool_schemas()),
        "settings": {
            *Settings.__struct_fields__,
            *(f"limits.{n}" for n in Limits.__struct_fields__),
        },
        "events": set(stored.events()),
        "event fields": set(stored.event_fields()),
        "stored commands": set(stored.commands()),
        "pinned definitions": set(stored.definitions()),
        "python replies": set(python_replies.declared()) | seen.pop("python replies"),
        **seen,
    }


def promised():
    return {part: set(lines) for part, lines in json.loads(SNAPSHOT.read_text("utf-8")).items()}


def add_to_snapshot():
    kept = promised()
    merged = {part: sorted(lines | kept.get(part, set())) for part, lines in current().items()}
    SNAPSHOT.write_text(json.dumps(merged, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    add_to_snapshot()
