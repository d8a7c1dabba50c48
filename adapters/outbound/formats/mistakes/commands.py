"""Mistakes in how values reach a step's commands."""

import re
from collections.abc import Iterable, Iterator

from waypost.adapters.outbound.formats.mistakes.mistake import Mistake, warning
from waypost.domain.workflow.steps import RunCommand, Step

_SET_BY_WAYPOST = ("WAYPOST_RUN_ID", "WAYPOST_STEP", "WAYPOST_RUN_DIR")
_SET_BY_A_SHELL = ("HOME", "PATH", "USER", "SHELL", "LANG", "PWD", "TERM", "EDITOR")


def variables(step: Step, inputs: Iterable[str]) -> Iterator[Mistake]:
    for name in filter(step.env.__contains__, _SET_BY_WAYPOST):
        yield warning(f"Waypost sets {name} itself. Choose another name.", step.name, "env", name)
    commands = {
        ("run",): step.action.command if isinstance(step.action, RunCommand) else "",
        ("verify", "command"): step.verify.command if step.verify else "",
    }
    for keys, command in commands.items():
        for name in _only_read(command):
            meant = (each for each in inputs if each.replace("-", "_").upper() == name.upper())
            if name not in (*step.env, *_SET_BY_A_SHELL) and (wanted := next(meant, None)):
                message = (
                    f"${name} does not hold the input '{wanted}'. "
                    f'Give the step `env: {{{name}: "{{{{ inputs.{wanted} }}}}"}}`.'
                )
                yield Mistake("warning", message, step.name, keys, name)


def _only_read(command: str) -> list[str]:
    """The variables that a command reads, and never names in a way that could set them."""
    named = set(re.findall(r"(?<![\w${-])(\w+)(?:=|\s+in\b)", command))
    named.update(" ".join(re.findall(r"\bread\s([^;\n|]*)", command)).split())
    read = dict.fromkeys(re.findall(r"\$\{?([A-Za-z_]\w*)", command))
    return [name for name in read if name not in named]
