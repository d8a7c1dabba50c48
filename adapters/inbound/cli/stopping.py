"""Letting a command tidy up when it is told to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, current_thread, main_thread


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Left to itself, Python ends on SIGTERM or SIGHUP without running any `finally`."""
    signals = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    with ExitStack() as undo:
        for each in signals if current_thread() is main_thread() else ():
            if signal.getsignal(each) == signal.SIG_DFL:  # `nohup` stays in force
                signal.signal(each, lambda number, _: sys.exit(128 + number))
                undo.callback(signal.signal, each, signal.SIG_DFL)
        yield


@contextmanager
def cancelled_by_signals() -> Iterator[Event]:
    """A signal lets the command in flight finish, so that it leaves no step in doubt."""
    cancelled = Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: cancelled.set()) for number in signals]
    try:
        yield cancelled
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
