"""Waiting for the program's state to meet a condition."""

from collections.abc import Callable, Iterator, Sequence
from time import monotonic, sleep

from waypost.application.routines.ports import Blind, Bridge
from waypost.domain.routine.commands import RecordLook
from waypost.domain.routine.conditions import holds
from waypost.domain.routine.protocol import LOOP_ENDED, LOOP_UNSEEN, is_looping

MIN_SLEEP = 0.0002
MAX_SLEEP = 0.2

LOOP_START_MS = 45_000
"""How long a loop may take to show in the state, as manny's own runner allows."""


def polls(seconds: float, slowest: float = MAX_SLEEP) -> Iterator[float]:
    """Yield the elapsed time: immediately, then less and less often, and finally at the deadline.

    Sleeping for a tenth of the elapsed time makes any wait at most a tenth too long, so a quick
    program is noticed quickly and a slow one costs few polls.
    """
    start, gone = monotonic(), 0.0
    yield gone
    while gone < seconds:
        sleep(min(max(MIN_SLEEP, min(gone / 10, slowest)), seconds - gone))
        gone = monotonic() - start
        yield gone


def ms_since(start: float) -> float:
    return round((monotonic() - start) * 1_000, 3)


def watch(
    bridge: Bridge,
    conditions: Sequence[str],
    timeout_ms: float,
    stopped: Callable[[], bool],
    poll_ms: float = 200,
) -> RecordLook:
    """Poll until one of the conditions holds, the time is up, or the wait is stopped."""
    start, blind = monotonic(), ""
    for _ in polls(timeout_ms / 1_000, poll_ms / 1_000):
        try:
            state, blind = bridge.state() if conditions else {}, ""
        except Blind as error:
            blind = str(error)
        else:
            if held := next((each for each in conditions if holds(each, state)), ""):
                return RecordLook(held, waited_ms=ms_since(start))
        if stopped():
            break
    return RecordLook(blind=blind, waited_ms=ms_since(start))


def watch_loop(
    bridge: Bridge, timeout_ms: float, stopped: Callable[[], bool], poll_ms: float
) -> RecordLook:
    """Wait for the program's loop to appear and then to end. An older program never shows one."""
    start, seen, blind = monotonic(), False, ""
    for gone in polls(timeout_ms / 1_000, poll_ms / 1_000):
        try:
            looping, blind = is_looping(bridge.state()), ""
        except Blind as error:
            blind = str(error)
        else:
            if seen and not looping:
                return RecordLook(LOOP_ENDED, waited_ms=ms_since(start))
            seen = looping
        if stopped():
            return RecordLook(waited_ms=ms_since(start))
        if not seen and gone > LOOP_START_MS / 1_000:
            break
    return RecordLook("" if seen or blind else LOOP_UNSEEN, blind, ms_since(start))
