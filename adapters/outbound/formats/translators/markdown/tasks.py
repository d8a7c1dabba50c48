"""A list of tasks, such as Spec Kit writes for a feature, or a plain checklist."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from waypost.adapters.outbound.formats.expressions.building import FALSE, paragraphs
from waypost.adapters.outbound.formats.translation.draft import Marked, playbook, unique
from waypost.adapters.outbound.formats.translators.markdown.page import Page, Section
from waypost.adapters.outbound.formats.translators.markdown.steps import as_background, slug
from waypost.adapters.outbound.formats.walking import BOX, TASK

_TASK = re.compile(rf"{TASK}:?((?: *\[[^]\n]*\])*)")
_BOX = re.compile(BOX)
_LINK_TARGET = re.compile(r"\]\([^)]*\)")
_PHASE = re.compile(r"\W*phase\b *[\w.]*(.*)", re.IGNORECASE)
_DEPENDS = re.compile(r"\(depends on:? ([^)]*)\)", re.IGNORECASE)
_SPAN = re.compile(r"\b(T\w+)(?: *(?:-|\u2013|\.\.|to|through) *(T\w+))?")

MAX_ID_WORDS = 5


class Task(NamedTuple):
    id: str
    lines: range
    text: str
    is_done: bool
    is_parallel: bool
    sections: tuple[Section, ...]
    """The task's phase, and the subheadings that it is under."""


def task_list(page: Page) -> Marked | None:
    tasks = list(_tasks(page))
    if len(tasks) < 2:
        return None
    page.draft.sources.count_steps(len(tasks), page.draft.document.path)
    of_tasks = {n for task in tasks for n in task.lines}
    prose = {around: _prose(page, around, of_tasks) for around in {t.sections for t in tasks}}
    background = as_background(page.text_outside([of_tasks, *prose.values()]))
    first = next((task for task in tasks if not task.is_done), tasks[0])
    steps = {}
    for task, needs in zip(tasks, _needs(page, tasks), strict=True):
        about = re.sub(r"\n{3,}", "\n\n", page.text(prose[task.sections]))
        steps[task.id] = page.draft.step(
            page.place(task.lines.start),
            task.id,
            needs=needs,
            when=FALSE if task.is_done else None,
            prompt=paragraphs(task.text, about, background if task is first else ""),
        )
    if not any(_PHASE.match(task.sections[0].title) for task in tasks if task.sections):
        return playbook(page.place(), page.title, page.description, {}, steps=[*steps.values()])
    phases, taken = [], set[str]()
    for around, group in groupby(tasks, key=lambda task: task.sections[:1]):
        title = around[0].title if around else "Tasks"
        name = unique(slug(_PHASE.sub(r"\1", title, 1)) or slug(title) or "tasks", taken)
        phases.append({"phase": name, "description": title, "steps": [steps[t.id] for t in group]})
    return playbook(page.place(), page.title, page.description, {}, phases=phases)


def _tasks(page: Page) -> Iterator[Task]:
    starts, chains = _chains(page)
    taken, end = set[str](), 0
    has_ids = any(map(_TASK.match, page.lines))
    for item in page.items:
        line = page.lines[item.lines.start]
        if item.lines.start < end:
            continue
        if found := (_TASK if has_ids else _BOX).match(line):
            end, text = item.lines.stop, page.item_text(item).partition("]")[2].strip()
            around = chains[bisect_right(starts, item.lines.start)]
            name = found[2] if has_ids else _id_from(line[found.end() :])
            is_parallel = has_ids and "[P]" in found[3].upper()
            yield Task(unique(name, taken), item.lines, text, found[1] != " ", is_parallel, around)


def _id_from(text: str) -> str:
    return "-".join(slug(_LINK_TARGET.sub("", text)).split("-")[:MAX_ID_WORDS]) or "item"


def _chains(page: Page) -> tuple[list[int], list[tuple[Section, ...]]]:
    """Return each heading's line, and the enclosing sections before the first and after each."""
    chains: list[tuple[Section, ...]] = [()]
    for section in page.sections:
        chain = (*(each for each in chains[-1] if each.level < section.level), section)
        phase = next((n for n, each in enumerate(chain) if _PHASE.match(each.title)), None)
        chains.append(tuple(s for s in chain if s.level > 1) if phase is None else chain[phase:])
    return [section.lines.start for section in page.sections], chains


def _prose(page: Page, around: tuple[Section, ...], of_tasks: set[int]) -> list[int]:
    """The lines that go with each task under these headings."""
    lines = {n for section in around for n in range(section.lines.start, section.own.stop)}
    for n in around[0].lines if around else ():
        if page.lines[n].startswith("**Checkpoint"):
            lines |= {n - 1, n} if not page.lines[n - 1] else {n}
    kept = [n for n in sorted(lines) if n not in of_tasks and page.lines[n] != "---"]
    for n in kept:
        if re.match(r"[-*+] \[ \]", page.lines[n]):
            message = "This has no id such as T001, so it is no step. It goes with its neighbours."
            page.draft.once(page.place(n), "no id", message)
    return kept


def _needs(page: Page, tasks: list[Task]) -> Iterator[list[str] | None]:
    """What each task waits for, or None where that is just the one before it."""
    ids = {task.id: n for n, task in enumerate(tasks)}
    names, before, batch = list(ids), list[str](), list[str]()
    for n, task in enumerate(tasks):
        last = tasks[n - 1]
        if not (n and task.is_parallel and last.is_parallel and task.sections == last.sections):
            before, batch = batch, []
        batch.append(task.id)
        needs = list(before)
        for first, final in _SPAN.findall(" ".join(_DEPENDS.findall(task.text))):
            for name in filter(None, (first, final)):
                if name not in ids and re.fullmatch(r"T[0-9]+\w?", name):
                    message = f"'{task.id}' depends on '{name}', which is no task. It is ignored."
                    page.place(task.lines.start).warn(message)
            if first in ids:
                needs += names[ids[first] : ids.get(final, ids[first]) + 1]
        needs = [name for name in dict.fromkeys(needs) if name != task.id]
        yield None if needs == names[max(n - 1, 0) : n] else needs
