"""Telling a shell line that answers a gate from one that only mentions doing so.

This stops an agent that is trying to be helpful. It is no sandbox: see docs/hooks.md.
"""

import re
import shlex
from itertools import groupby

REASON = (
    "Only a person may answer a waypost gate. Stop, and ask them to run this command in their own "
    "terminal. Do not look for another way to run it."
)

_ANSWERS = {"approve", "reject", "answer", "retry", "ui"}
_HELP = {"-h", "--help"}
_SEPARATORS = ";&|()<>`\n"
_PRINTERS = {"echo", "printf"}
_INTERPRETERS = {
    *("sh", "bash", "zsh", "dash", "fish", "cmd", "pwsh", "powershell"),
    *("eval", "script", "ssh", "su", "watch", "xargs"),
}
_MAX_DEPTH = 4


def answers_a_gate(line: str, depth: int = 0) -> bool:
    if "waypost" not in line.lower() or not any(answer in line for answer in _ANSWERS):
        return False
    words = _words(line)
    runs_text = any(_program(word) in _INTERPRETERS for word in words)
    for is_separator, group in groupby(words, lambda word: not word.strip(_SEPARATORS)):
        command = list(group)
        if is_separator or (command[0] in _PRINTERS and not runs_text):
            continue
        for program, verb, first in zip(command, command[1:], [*command[2:], ""], strict=False):
            if _program(program) == "waypost" and verb in _ANSWERS and first not in _HELP:
                return True
    inner = [word for word in words if word != line and (runs_text or "$(" in word)]
    return depth < _MAX_DEPTH and any(answers_a_gate(word, depth + 1) for word in inner)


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
    """`waypost` for /bin/waypost, waypost.exe and uvx's waypost@1.0 alike."""
    return re.split(r"[@=]", re.split(r"[/\\]", word)[-1])[0].lower().removesuffix(".exe")
