"""Letting a command tidy up when it is told to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, current_thread, main_thread


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Raise `SystemExit` on SIGTERM or SIGHUP. By default Python exits with no `finally` run."""
    signals = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    with ExitStack() as undo:
        for each in signals if current_thread() is main_thread() else ():
            if signal.getsignal(each) == signal.SIG_DFL:  # `nohup` stays in force
                signal.signal(each, lambda number, _: sys.exit(128 + number))
                undo.callback(signal.signal, each, signal.SIG_DFL)
        yield


@contextmanager
def cancelled_by_signals() -> Iterator[Event]:
    """Yield an event that a signal sets, so the command in flight can finish and not be in
    doubt."""
    cancelled = Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: cancelled.set()) for number in signals]
    try:
        yield cancelled
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
