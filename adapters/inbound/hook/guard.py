"""Distinguishing a shell line that runs a person's command from one that only mentions it.

This stops an agent that is trying to be helpful. It is not a sandbox: see docs/hooks.md.
"""

import re
import shlex
from itertools import groupby

REASON = (
    "Only a person may run this waypost command. Stop, and ask them to run it in their own "
    "terminal. Do not look for another way to run it."
)

FOR_A_PERSON = (
    *("approve", "reject", "answer", "retry", "finish", "erase", "restore", "ui"),
    *("token add", "token revoke", "experiment run", "experiment stop", "init --remove"),
)
"""`ui` and `token add` would give the agent a key that answers gates."""

_HELP = {"-h", "--help"}
_SEPARATORS = ";&|()<>`\n"
_PRINTERS = {"echo", "printf"}
_INTERPRETERS = {
    *("sh", "bash", "zsh", "dash", "fish", "cmd", "pwsh", "powershell"),
    *("eval", "script", "ssh", "su", "watch", "xargs"),
}
_MAX_DEPTH = 4
_MAX_ARGUMENTS = 40


def is_for_a_person(line: str, depth: int = 0) -> bool:
    words = _words(line)
    runs_text = any(_program(word) in _INTERPRETERS for word in words)
    for is_separator, group in groupby(words, lambda word: not word.strip(_SEPARATORS)):
        command = list(group)
        if is_separator or (command[0] in _PRINTERS and not runs_text):
            continue
        for after, word in enumerate(command, 1):
            if _is_waypost(word) and _needs_a_person(command[after : after + _MAX_ARGUMENTS]):
                return True
    inner = [word for word in words if word != line and (runs_text or "$(" in word)]
    return depth < _MAX_DEPTH and any(is_for_a_person(word, depth + 1) for word in inner)


def _is_waypost(word: str) -> bool:
    """Whether a word names waypost: a program, a module, a path, or a package specifier."""
    name = r"(?:^|[/\\]|^-[a-z]*m)waypost(?:\.exe|[./\\]__main__(?:\.py)?|/|[\[@=<>~].*|-\d.*)?$"
    return any(re.search(name, each, re.IGNORECASE) for each in (word, word.replace("\\", "")))


def _needs_a_person(arguments: list[str]) -> bool:
    verb, *rest = [word.replace("\\", "") for word in arguments if word != "--"] or [""]
    if f"{verb} {rest[0] if rest else ''}" in FOR_A_PERSON:
        return not _HELP.intersection(rest[1:2])
    flagged = any(f"{verb} {word}" in FOR_A_PERSON for word in rest if word.startswith("--"))
    return flagged or (verb in FOR_A_PERSON and not _HELP.intersection(rest[:1]))


def _words(line: str) -> list[str]:
    line = line.replace("\\\n", " ")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    lexer.commenters = lexer.escape = ""  # a backslash may be part of a Windows path
    try:
        return list(lexer)
    except ValueError:  # a lone quote, as in a comment or a here-document
        return _words(re.sub("['\"]", " ", line))


def _program(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe")
