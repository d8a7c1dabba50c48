"""Finding the words of a shell command that are run as code or arithmetic, however quoted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise
from typing import NamedTuple

_SHELL = r"(?:a|ba|da|k|z|fi)?sh|su"
_CODE_FLAGS = {
    _SHELL: r"-[a-zA-Z]*c[a-zA-Z]*|--command",
    r"python[0-9.]*": r"-[a-zA-Z]*c",
    r"node|bun|deno|perl|ruby|lua|Rscript": r"-[a-zA-Z]*[eE]|-p|--eval|--print|eval",
    r"php|pwsh|powershell": r"-r|-c|-Command",
}
_BEFORE_A_NAME = re.compile(
    r"if|then|else|elif|do|while|until|[!{]|time|command|builtin|exec|env|sudo|nohup|\w+\+?=.*",
    re.DOTALL,
)
_ONLY_A_VALUE = re.compile(r"""['"]*\0['"]*""")
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_DECLARING = ("declare", "typeset", "local", "export", "readonly", "unset")


class Word(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def program(self) -> str:
        return self.text.strip("'\"").rpartition("/")[2]


@dataclass(eq=False)
class Command:
    start: int
    piped: Command | None = None
    """The first command of its pipeline, unless it is that one."""
    following: Command | None = None
    words: list[Word] = field(default_factory=list)
    here_strings: list[Word] = field(default_factory=list)
    redirection: str = ""
    """The redirection operator that applies to the next word."""
    is_testing: bool = False
    """Whether a `[[` is open."""
    is_empty: bool = True
    """Whether the command's name is still to come."""

    def add(self, word: Word) -> None:
        if self.redirection:
            self.here_strings += [word] * (self.redirection == "<<<")
        else:
            self.words.append(word)
            self.is_testing = word.text == "[[" or (self.is_testing and word.text != "]]")
            self.is_empty &= bool(_BEFORE_A_NAME.fullmatch(word.text))
        self.redirection = ""

    @property
    def named(self) -> list[Word]:
        """Its name and arguments."""
        return list(dropwhile(lambda word: _BEFORE_A_NAME.fullmatch(word.text), self.words))

    @property
    def pipeline(self) -> Iterator[Command]:
        """Itself, and the commands that it feeds."""
        command: Command | None = self
        while command and (command is self or command.piped):
            yield command
            command = command.following


def numbers_in(command: Command) -> Iterator[Word]:
    texts = [word.text for word in command.named]
    if texts[:1] == ["let"] or (texts[1:2] == ["-i"] and texts[0] in _DECLARING):
        yield from command.named
    for left, right in pairwise(command.words) if "[[" in texts else ():
        if left.text in _COMPARISONS or right.text in _COMPARISONS:
            yield from (left, right)


def code_in(command: Command) -> Iterator[tuple[Word, str]]:
    """Each word that would be run, with the program that would run it."""
    if not (words := command.named):
        return
    name, *arguments = words
    if _ONLY_A_VALUE.fullmatch(name.text):
        yield name, "the shell"
    for before, word in pairwise(words):
        is_a_variable = name.text in _DECLARING or (
            before.text == "-v" and name.text in ("printf", "test", "[", "[[")
        )
        if is_a_variable and "\0" in word.text.partition("=")[0]:
            yield word, name.text
    if name.program in ("eval", "trap", "watch"):
        yield from ((word, name.program) for word in arguments)
    if name.program == "ssh":
        yield from ((word, "ssh") for word in arguments[1:])
    program, flags = "", ""
    for before, word in pairwise(words):
        if found := _flags_of(before):
            program, flags = before.program, found
        elif flags and re.fullmatch(flags, before.text):
            yield word, program
            flags = ""
    if program := reads_code(command):
        yield from ((word, program) for word in command.here_strings)


def reads_code(command: Command) -> str:
    """The name of an interpreter that is given no script, and so runs what it reads."""
    words = command.named
    for n, word in enumerate(words):
        if n < 3 and (flags := _flags_of(word)) and words[0].program not in ("echo", "grep"):
            rest = [each.text for each in words[n + 1 :]]
            operands = [each for each in rest if each in ("-", "-s") or not each.startswith("-")]
            has_code = any(re.fullmatch(flags, each) for each in rest)
            return word.program * (not has_code and operands[:1] in ([], ["-"], ["-s"]))
    return ""


def _flags_of(word: Word) -> str:
    return next((f for names, f in _CODE_FLAGS.items() if re.fullmatch(names, word.program)), "")
