"""Nodes that are one piece of work: for an agent, for bash, or for a script."""

import re
import shlex
from dataclasses import replace
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.playbooks.durations import as_duration
from waypost.adapters.outbound.formats.translation import front_matter
from waypost.adapters.outbound.formats.translation.splicing import Pasted, spliced
from waypost.adapters.outbound.formats.translators.archon import shapes
from waypost.adapters.outbound.formats.translators.archon.graph import Made, Output, Written
from waypost.adapters.outbound.formats.translators.archon.scope import (
    MESSAGE,
    SETTINGS,
    VARIABLE,
    Scope,
    pieces,
)
from waypost.domain.expressions.tree import Node

_IS_CODE = re.compile(r"""[\s;(){}&|<>$`"']""")
_ENDINGS = {"bun": (".ts", ".js"), "uv": (".py",)}


def work(written: Written, scope: Scope, name: str) -> Made:
    node, kind, place, _ = written
    draft = scope.run.draft
    if kind in ("command", "script"):
        given = {key: scope.value(v, place.at("with", key)) for key, v in node.given.items()}
        scope = replace(scope, bound=scope.bound | given)
    if node.bash:
        keys = bash(node.bash, scope, place.at("bash"), node.timeout)
    elif node.script:
        keys = _script(node, node.script, scope, place)
    else:
        keys = {"prompt": prompt(node, scope, place)}
    if retry := node.retry:
        draft.pass_over(retry, place.at("retry"), shapes.NOT_APPLIED)
        tries = retry.max_attempts + 1
        if retry.on_error == "all":
            is_over = b.any_of(b.ended(name, "passed"), b.compared(b.ROUND, ">=", tries))
            keys |= {"until": is_over, "max": tries}
        else:
            why = "without `on_error: all` it is only for faults of Archon's model provider"
            draft.once(place.at("retry"), "retry", f"'retry' is not applied: {why}.")
    step = draft.step(place, name, returns=node.output_format, **keys)
    return Made([step], Output(name, "text" if node.output_format is None else "data"))


def prompt(holder: shapes.Node | shapes.Loop, scope: Scope, place: Place) -> Node:
    if holder.command is None:
        return scope.text(holder.prompt or "", place.at("prompt"))
    draft = scope.run.draft
    path = scope.run.project.file("commands", holder.command, (".md",), place.at("command"))
    if not (text := front_matter.split(draft.text(path))[1].strip()):
        place.at("command").refuse(f"The command's file {path.name} is empty.")
    return scope.text(text, Place(draft.sources.prose(path)), is_shared=True)


def bash(script: str, scope: Scope, place: Place, milliseconds: float = 120_000) -> dict[str, Any]:
    parts: list[str | Pasted] = []
    for before, found in pieces(script):
        parts += [before, *([_pasted(found, scope, place)] if found else [])]
    command, env = spliced(parts, place)
    env = _environment(script, scope, place) | env
    return {"run": command, "shell": "bash", "env": env, "timeout": as_duration(milliseconds / 1e3)}


def _pasted(found: re.Match[str], scope: Scope, place: Place) -> Pasted:
    name = found["name"] or "_".join(
        ["INPUT", found["input"]]
        if found["input"]
        else ["STEP", found["node"], found["field"] or "OUTPUT"]
    )
    return Pasted(found[0], scope.variable(found, place), name, is_a_variable=bool(found["name"]))


def _script(node: shapes.Node, script: str, scope: Scope, place: Place) -> dict[str, Any]:
    if node.runtime is None:
        place.at("script").refuse("A script needs a `runtime`: bun or uv.")
    is_python = node.runtime == "uv"
    words = ["uv", "run", *(f"--with={each}" for each in node.deps)] if is_python else ["bun"]
    if node.deps and not is_python:
        scope.run.draft.once(place.at("deps"), "deps", "'deps' is not applied: bun finds its own.")
    if _IS_CODE.search(code := script):
        if found := VARIABLE.search(code):
            place.at("script").refuse(
                f"`{found[0]}` would be pasted into the script's code, and waypost keeps a value "
                "as text. Bind it under `with`, and read it from the environment as INPUTS_NAME.",
                found[0],
            )
        words += ["python", "-c", code] if is_python else ["-e", code]
    else:
        project = scope.run.project
        path = project.file("scripts", script, _ENDINGS[node.runtime], place.at("script"))
        code = scope.run.draft.text(path)
        words += [*([] if is_python else ["run"]), path.relative_to(project.root).as_posix()]
    env = _environment(code, scope, place)
    return {"run": shlex.join(words), "env": env, "timeout": as_duration(node.timeout / 1e3)}


def _environment(code: str, scope: Scope, place: Place) -> dict[str, Node]:
    """Build a command's `env`. Each gets the settings, as it may start a program that reads
    them."""
    words = dict.fromkeys(re.findall(r"\b[A-Z][A-Z0-9_]+\b", code))
    named = [*MESSAGE, *SETTINGS, *(word for word in words if VARIABLE.fullmatch(f"${word}"))]
    env = {name: scope.named(name, place) for name in named}
    own = () if scope.includes else scope.run.declared
    inputs = {
        "INPUTS_" + re.sub(r"\W", "_", name, flags=re.ASCII).upper(): name
        for name in (*own, *scope.bound)
    }
    for word in words if not scope.includes else ():
        if word.startswith("INPUTS_"):
            inputs.setdefault(word, word.removeprefix("INPUTS_").lower())
    return env | {word: scope.input(name, place) for word, name in inputs.items()}
