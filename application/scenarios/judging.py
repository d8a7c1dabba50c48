"""Whether a scenario went as its author expected."""

from collections.abc import Iterator
from itertools import zip_longest

from msgspec import Struct

from waypost.application.scenarios.playing import Halted, Play
from waypost.application.scenarios.scenario import Reached, Remark, Scenario
from waypost.application.wording import in_quotes, one_line
from waypost.domain.core.limits import Limits
from waypost.domain.expressions.values import as_json, same
from waypost.domain.workflow.flow.outcomes import left_failed
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.process import Process

MAX_SHOWN = 300


class Judged(Struct, frozen=True):
    path: list[str]
    """The ids of the steps that were done, whether they passed or failed."""
    outcome: Reached | None
    """None if the scenario could not be played to its end."""
    remarks: list[Remark]


def judge(process: Process, scenario: Scenario, limits: Limits) -> Judged:
    play = Play(process, scenario)
    try:
        play.play(limits)
    except Halted as halted:
        return Judged([each.step.name for each in play.path], None, [halted.remark])
    expect = scenario.expect
    remarks = [] if expect.path is None else list(_path(expect.path, play.path))
    if expect.outcome not in (None, play.reached):
        message = f"The outcome is {play.reached}, not {expect.outcome}.{_why(play)}"
        remarks.append(Remark(message, ("expect", "outcome")))
    remarks += [*_outputs(scenario, play), *_prompts(scenario, play)]
    remarks = remarks or list(play.script.unused())
    return Judged([each.step.name for each in play.path], play.reached, remarks)


def _path(expected: tuple[str, ...], taken: list[Instance]) -> Iterator[Remark]:
    for n, (name, instance) in enumerate(zip_longest(expected, taken)):
        if instance is None or name not in (instance.key, instance.step.name):
            place = f"After '{taken[n - 1].key}' (step {n:,})" if n else "At the start"
            did = f"took '{instance.key}'" if instance else "took no step"
            wanted = f"'{name}' was expected" if name else "the expected path ends"
            yield Remark(f"{place} the run {did}, where {wanted}.", ("expect", "path", n))
            return


def _why(play: Play) -> str:
    run = play.run
    if capped := next((visit for visit in run.visits() if visit.capped), None):
        return (
            f" '{capped.instance.key}' has reached its `max`, where a person is asked. "
            "`at_max: approve` or `at_max: reject` answers."
        )
    if run.reason:
        return f" The reason is {in_quotes(one_line(run.reason, MAX_SHOWN))}."
    failed = left_failed(run) if play.reached == "failure" else []
    return f" '{failed[0].instance.key}' was left failed." if failed else ""


def _outputs(scenario: Scenario, play: Play) -> Iterator[Remark]:
    last = {each.step.name: each.key for each in play.path}
    for name, expected in scenario.expect.outputs.items():
        where, endings = ("expect", "outputs", name), play.run.endings
        ending = endings.get(name) or endings.get(last.get(name, name))
        if ending is None:
            yield Remark(f"'{name}' has no output, since it has not ended.", where)
        elif not same(ending.output, expected):
            found, wanted = (one_line(as_json(v), MAX_SHOWN) for v in (ending.output, expected))
            yield Remark(f"The output of '{name}' is {found}, not {wanted}.", where)


def _prompts(scenario: Scenario, play: Play) -> Iterator[Remark]:
    for name, texts in scenario.expect.prompts.items():
        where, prompt = ("expect", "prompts", name), play.prompts.get(name)
        if prompt is None:
            yield Remark(f"'{name}' has no prompt, since the run never came to it.", where)
        elif lacking := next((t for t in texts if _spaced(t) not in _spaced(prompt)), None):
            shown, wanted = (in_quotes(one_line(text, MAX_SHOWN)) for text in (prompt, lacking))
            yield Remark(f"The prompt of '{name}' lacks {wanted}. It is {shown}.", where)


def _spaced(text: str) -> str:
    return " ".join(text.split())
