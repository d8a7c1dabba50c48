"""Following a driven run on a terminal, with plain lines that scroll above a live view."""

from collections.abc import Callable, Sequence
from time import monotonic

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from waypost.adapters.inbound.cli.driving.lines import Ask, Lines
from waypost.application.driving.audience import Activity
from waypost.application.wording import harmless, money, one_line
from waypost.domain.workflow.progress import Visit, has
from waypost.domain.workflow.state import Workflow

MAX_ROWS = 12
MAX_AHEAD = 12
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class LiveView(Lines):
    def __init__(self, to_stderr: bool, asker: Ask | None) -> None:
        super().__init__(to_stderr, asker)
        self._began = monotonic()
        self._standing: tuple[Workflow, Sequence[Activity], float | None] | None = None
        self._console = Console(stderr=to_stderr, markup=False, emoji=False, highlight=False)
        self._live = self._started()

    def stands(self, run: Workflow, activities: Sequence[Activity], usd: float | None) -> None:
        self._standing = run, activities, usd

    def ask(self, run_id: str, instance: str, still_waits: Callable[[], bool]) -> bool:
        self._live.stop()
        try:
            return super().ask(run_id, instance, still_waits)
        finally:
            self._live = self._started()

    def close(self) -> None:
        self._live.stop()

    def print(self, line: str, to_stderr: bool) -> None:
        self._console.print(Text.from_ansi(line))

    def _started(self) -> Live:
        live = Live(
            console=self._console, get_renderable=self._view, refresh_per_second=8, transient=True,
            redirect_stdout=False, redirect_stderr=False,
        )  # fmt: skip
        live.start()
        return live

    def _view(self) -> RenderableType:
        if self._standing is None:
            return Text("Starting…", "dim")
        (run, activities, usd), now = self._standing, monotonic()
        spinner, busy = _SPINNER[int(now * 8) % len(_SPINNER)], {a.instance for a in activities}
        rows = [(spinner, a.instance, a.who, _clock(now - a.began), a.doing) for a in activities]
        idle = [visit for visit in run.visits() if visit.instance.key not in busy]
        rows += [(" ", visit.instance.key, "", "", _why_idle(visit)) for visit in idle[:MAX_ROWS]]
        grid, room = Table.grid(padding=(0, 1)), max(self._console.width, 40)
        for style in ("cyan", "bold", "", "dim", "dim"):
            grid.add_column(style=style, no_wrap=True)
        widths = [min(30, max((len(row[n]) for row in rows), default=0)) for n in range(4)]
        for row in rows[:MAX_ROWS]:
            sizes = zip(row, [*widths, max(room - sum(widths) - 5, 5)], strict=True)
            grid.add_row(*(Text(one_line(harmless(cell), max(size, 1))) for cell, size in sizes))
        more = f" · {len(activities) + len(idle) - MAX_ROWS:,} more" * (len(rows) > MAX_ROWS)
        figures = f"{_clock(now - self._began)} · cost {money(usd)}{more}{_ahead(run)}"
        return Group(Text(), grid, Text(harmless(figures), no_wrap=True, overflow="ellipsis"))


def _why_idle(visit: Visit) -> str:
    if visit.waiting:
        return "waits for a person"
    if visit.merging:
        return "waits for its turn to be merged"
    if visit.instance.step.waits:
        return "pausing"
    return (
        "held by another worker"
        if visit.runner or (visit.turn and not visit.submitted)
        else "queued"
    )


def _ahead(run: Workflow) -> str:
    steps, root = run.definition.steps, run.scopes[""]
    names = [step.name for n, step in enumerate(steps) if not has(root.started, n)][:MAX_AHEAD]
    ended = f" · {root.ended.bit_count():,} of {len(steps):,} steps"
    return ended + (f" · then {', '.join(names)}" if names else "")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )
