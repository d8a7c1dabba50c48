"""The text that shows a person what they are asked to approve.

Every line that waypost did not write begins with `>`, however the text breaks or wraps.
"""

import textwrap
from collections.abc import Iterator

from waypost.application.approvals.pending import Changes, CheckState, Pending
from waypost.application.evidence.ports import Change
from waypost.application.wording import harmless, one_line, several, uncoloured
from waypost.domain.code import in_words
from waypost.domain.expressions.values import as_json

MAX_LISTED = 40
"""The most files, checks or cautions that are listed."""

_LABEL = 9
SINCE = {
    "isolated": "since its worktree was made",
    "start": "since the run began",
    "answer": "since your last answer",
    "refreshed": "since the earlier run's last gate",
}

Line = tuple[str, str, str]
"""A label, waypost's own text, and text to quote below it."""


def screen(pending: Pending, width: int = 80, most: int | None = None) -> str:
    """Render the screen. `most` limits the length of each quotation."""
    room, shown = max(width - _LABEL - 2, 20), []
    for label, own, words in _lines(pending):
        cut = words[:most] + "…" * (most is not None and len(words) > most)
        quoted = [
            f"> {part}"
            for line in harmless(uncoloured(cut)).splitlines()
            for part in textwrap.wrap(line, room if line.isascii() else room // 2) or [""]
        ]
        lines = [own, *quoted] if own else quoted
        shown += [f"{'' if n else label:{_LABEL}}{line}".rstrip() for n, line in enumerate(lines)]
    return harmless("\n".join([*shown, "", pending.question]))


def verdict_on(check: CheckState) -> str:
    if check.result == "unverified":
        return "is unverified"
    if check.expects_failure and check.result == "passed":
        return "failed, as it had to at that step"
    if check.holds is None:
        return check.result
    if check.holds:
        return f"{check.result} on these very files"
    return f"{check.result}, but the files have changed since"


def _lines(pending: Pending) -> Iterator[Line]:
    step = pending.instance or pending.step
    yield "Run:", f"{pending.run_id} ({pending.definition})", ""
    yield "Task:", "", pending.task
    yield "Step:", step, pending.prompt
    yield "Note:", "", pending.note
    yield "Output:", "", "" if pending.output is None else as_json(pending.output)
    if pending.code:
        yield "Code:", in_words(pending.code), getattr(pending.code, "reason", "")
    if pending.changes:
        yield _changed(pending.changes)
    checks = sorted(pending.checks, key=lambda check: check.step != step)
    if not checks and not pending.asks:
        yield "Check:", "none was made", ""
    for check in checks[:MAX_LISTED]:
        yield "Check:", f"'{check.step}' {verdict_on(check)}", ""
    yield from _rest("Check:", len(checks))
    for omission in pending.omissions[:MAX_LISTED]:
        yield "Caution:", f"'{omission.step}' {omission.what}", one_line(omission.reason, 300)
    yield from _rest("Caution:", len(pending.omissions))


def _changed(changes: Changes) -> Line:
    since, files = SINCE[changes.since], changes.files
    if changes.problem:
        return "Changed:", f"What changed {since} cannot be shown.", changes.problem
    count = several(len(files), "file") if files else "nothing"
    more = f", of which `--diff` shows all and this {MAX_LISTED}" * (len(files) > MAX_LISTED)
    return "Changed:", f"{count} {since}{more}", "\n".join(map(_file, files[:MAX_LISTED]))


def _file(change: Change) -> str:
    path = f"{change.old_path} → {change.path}" if change.old_path else change.path
    counts = "" if change.added is None else f" (+{change.added:,} -{change.removed:,})"
    return f"{change.status:8} {one_line(path, 400)}{counts}"


def _rest(label: str, count: int) -> Iterator[Line]:
    if count > MAX_LISTED:
        yield label, f"{count - MAX_LISTED:,} more, which `waypost replay` shows", ""
