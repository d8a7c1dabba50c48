"""Letting a command remove its half-written files when it is told to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import current_thread, main_thread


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
