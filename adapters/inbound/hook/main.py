"""`waypost hook`: one event of a client in, at most one answer out, and always exit code 0.

It starts afresh for every tool call of an agent, so it imports only what the event needs.
"""

import sys

_FLAGS = ("--project", "--store", "--definitions", "--mode", "--actor", "--client")


def main(argv: list[str]) -> int:
    flags, wrong = _flags(argv)
    try:
        if wrong:
            raise ValueError(
                f"wrong use of '{wrong[0]}'; the flags are {', '.join(_FLAGS)}, with a value"
            )
        if sys.stdin.isatty():
            raise ValueError("it reads a client's event from standard input; see --help")
        from waypost.adapters.inbound.hook.answers import answer

        if reply := answer(flags, sys.stdin.buffer.read()):
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()
    except Exception as error:  # noqa: BLE001 - no failure of ours may block the user's work
        line = "".join(c if c.isprintable() else " " for c in str(error)[:1_000])
        _report(line or type(error).__name__, flags.get("project"))
    return 0


def _flags(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the flags and any invalid words. Importing argparse takes longer than an append."""
    flags, wrong, words = {}, [], iter(argv)
    for word in words:
        flag, _, value = word.partition("=")
        if flag in _FLAGS and (value := value or next(words, "")):
            flags[flag.removeprefix("--")] = value
        else:
            wrong.append(word)
    return flags, wrong


def _report(fault: str, project: str | None) -> None:
    from waypost.adapters.inbound.hook import faults

    print(f"waypost hook: {fault}", file=sys.stderr, flush=True)
    if not sys.stdin.isatty():
        faults.keep(fault, project)
