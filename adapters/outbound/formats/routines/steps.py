"""Converting a routine's steps from their written form to what the runner needs."""

import re
from collections import Counter

from msgspec.structs import replace

from waypost.adapters.outbound.formats.document import lookup
from waypost.adapters.outbound.formats.routines.shapes import Config, RoutineShape, StepShape
from waypost.adapters.outbound.formats.routines.text import NUMBER, Filler, as_text
from waypost.adapters.outbound.formats.routines.tools import with_tool
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.vocabulary import END
from waypost.domain.routine.script import Step, Until

TIMEOUT_MS = 30_000


def read_steps(routine: RoutineShape, filler: Filler) -> tuple[Step, ...]:
    steps = []
    ids = [written.id.strip() or str(n) for n, written in enumerate(routine.steps, 1)]
    taken, used = set(ids), Counter([END])
    phases: dict[str, str] = {}
    for n, (name, written) in enumerate(zip(ids, routine.steps, strict=True)):
        used[name] += 1
        if used[name] > 1:
            other = f"{name}#{used[name]}"
            report = filler.document.error if other in taken else filler.document.warn
            report(f"The id '{name}' is taken, so this step is named '{other}'.", "steps", n, "id")
            name = other
        written.phase = phases.setdefault(written.phase.strip().casefold(), written.phase.strip())
        steps.append(_step(name, written, routine.config, filler, ("steps", n)))
    return tuple(steps)


def _step(
    name: str, written: StepShape, config: Config, filler: Filler, where: tuple[Key, ...]
) -> Step:
    retries, aborts = _on_failure(written.on_failure, filler, where)
    until = _until(written, config, filler, where)
    step = Step(
        name=name,
        stage=written.phase,
        description=written.description.strip(),
        condition=filler.condition(written.await_condition, *where, "await_condition"),
        skip_if=filler.condition(written.skip_if, *where, "skip_if"),
        until=until,
        repeat=1 if until else written.repeat,
        retries=retries,
        aborts=aborts,
        timeout_ms=TIMEOUT_MS if written.timeout_ms is None else written.timeout_ms,
        poll_ms=written.poll_interval_ms or config.poll_interval_ms or (250 if until else 200),
        delay_before_ms=written.delay_before_ms,
        delay_after_ms=written.delay_after_ms or written.delay_after or written.delay_ms,
    )
    document, args = filler.document, as_text(written.args).strip()
    tool = written.mcp_tool or written.tool
    if isinstance(written.args, list) or (isinstance(written.args, dict) and not tool):
        document.error("args is text, or with mcp_tool keys and values.", *where, "args")
    elif tool:
        step = with_tool(step, tool, written.args, filler, where)
    elif written.action.strip().upper() == "WAIT":
        args = filler.fill(args, *where, "args")
        if re.fullmatch(NUMBER, args) and written.timeout_ms is None:
            return replace(step, timeout_ms=int(args))
        if args:
            document.warn("This WAIT goes by its timeout_ms. Its args are ignored.", *where, "args")
    elif written.action.strip():
        step = replace(step, line=filler.line(f"{written.action.strip()} {args}", *where, "args"))
    else:
        document.error("A step needs an `action` or an `mcp_tool`.", *where)
    if step.line and not step.timeout_ms:
        document.error("A command needs a timeout_ms above 0.", *where, "timeout_ms")
    return step


def _until(
    written: StepShape, config: Config, filler: Filler, where: tuple[Key, ...]
) -> Until | None:
    condition = filler.condition(written.repeat_until, *where, "repeat_until")
    if not condition:
        return None
    own = written.repeat_until_timeout_ms
    most = written.max_iterations or config.repeat_until_max_iterations
    return Until(condition, most, config.repeat_until_timeout_ms if own is None else own)


def _on_failure(written: object, filler: Filler, where: tuple[Key, ...]) -> tuple[int, bool]:
    """Return the number of retries, and whether the run ends when they are used up."""
    retry = lookup(written, "retry")
    policy = (as_text(written) if retry is None else f"retry:{retry}").strip().lower()
    if found := re.fullmatch(rf"retry ?: ?({NUMBER})", policy):
        return int(found[1]), True
    if policy not in ("", "continue", "abort"):
        filler.document.warn(
            f"on_failure '{policy[:100]}' is none of continue, abort and retry:N, "
            "so the run will continue.",
            *where,
            "on_failure",
        )
    return 0, policy == "abort"
