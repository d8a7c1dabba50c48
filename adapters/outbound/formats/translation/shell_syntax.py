"""Finding the quoting context of each value in a shell script. A NUL marks each value."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from waypost.adapters.outbound.formats.translation.shell_commands import (
    Command,
    Word,
    code_in,
    numbers_in,
    reads_code,
)

MARK = "\0"
Quoting = Literal["bare", "double", "single", "dollar", "comment", "sealed", "glued"]
"""`double` is also an open here-document, and `sealed` a quoted one.
`glued` follows a `$` or a backslash."""

_HERE = re.compile(r"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()])+)""")
_PARAMETER = re.compile(r"[#!]?(?:\w+|[@*?$!#-])?")
_SUBSCRIPT = re.compile(r"[A-Za-z_]\w*\[(?=[^]\s]*\]\+?=)")
_REDIRECTION = re.compile(r"<<<|[<>]&|&>>?|>\||[<>]+")


@dataclass
class Spot:
    quoting: Quoting
    is_number: bool = False
    """Whether it is read as a number, in which case Bash runs any code in its subscripts."""
    code_of: str = ""
    """The program that would run the value."""


class Scanner:
    def __init__(self, script: str) -> None:
        self.spots: dict[int, Spot] = {}
        self._text = script
        self._at = 0
        self._end = len(script)
        self._pending: list[tuple[re.Match[str], Command]] = []
        self._commands("")

    def _next(self, size: int = 1) -> str:
        return self._text[self._at : min(self._at + size, self._end)]

    def _commands(self, closer: str) -> None:
        command, cases = Command(self._at), 0
        while (char := self._next()) and not (char == closer and (char == "`" or not cases)):
            if char in " \t" or self._next(2) == "\\\n":
                self._at += 2 if char == "\\" else 1
            elif char == "#":
                self._literal("\n", "comment")
            elif self._next(3) != "<<<" and (here := _HERE.match(self._text, self._at)):
                self._pending.append((here, command))
                self._take(here.end(), "glued")
            elif redirection := _REDIRECTION.match(self._text, self._at):
                self._at = redirection.end()
                command.redirection = redirection[0]
            elif self._next(2) == "((":
                self._at += 2
                self._arithmetic("(", ")", 2)
            elif char == "(":
                self._at += 1
                self._commands(")")
            elif char in "&|" and command.is_testing:
                self._at += 1
            elif char in ";&|)\n":
                command = self._ended(command)
            else:
                word = self._word(closer)
                cases += {"case": 1, "esac": -bool(cases)}.get(word.text, 0) * command.is_empty
                command.add(word)
        self._judge(command)
        self._at += 1

    def _ended(self, command: Command) -> Command:
        self._judge(command)
        sign = self._next(2) if self._next(2) in ("||", "&&") else self._next()
        self._at += len(sign)
        if sign == "\n":
            self._here_documents()
        is_piped = sign == "|" or (sign == "\n" and command.is_empty and command.piped is not None)
        command.following = Command(self._at, (command.piped or command) if is_piped else None)
        return command.following

    def _judge(self, command: Command) -> None:
        for word in numbers_in(command):
            for spot in self._within(word.start, word.end):
                spot.is_number = True
        for word, program in code_in(command):
            self._runs(program, word.start, word.end)
        if command.piped and (program := reads_code(command)):
            self._runs(program, command.piped.start, command.start)

    def _runs(self, program: str, start: int, end: int) -> None:
        for spot in self._within(start, end):
            spot.code_of = program

    def _within(self, start: int, end: int) -> list[Spot]:
        marks = re.finditer(MARK, self._text[start:end])
        return [self.spots.setdefault(start + each.start(), Spot("glued")) for each in marks]

    def _word(self, closer: str) -> Word:
        start = self._at
        if subscript := _SUBSCRIPT.match(self._text, start):
            self._at = subscript.end()
            self._arithmetic("[", "]", 1)
        while (char := self._next()) and char not in " \t\n;&|<>()" and char != closer:
            self._piece("bare")
        return Word(self._text[start : self._at], start, self._at)

    def _piece(self, quoting: Quoting, is_number: bool = False) -> None:
        """Consume one character, or the whole construct that it opens."""
        two = self._next(2)
        if two[0] == MARK:
            self.spots[self._at] = Spot(quoting, is_number)
            self._at += 1
        elif two[0] == "\\" or two in ("$$", f"${MARK}"):
            self._take(self._at + 2, "glued")
        elif self._next(3) == "$((" or two == "$[":
            self._at += 2 if two == "$[" else 3
            self._arithmetic(*(("[", "]", 1) if two == "$[" else ("(", ")", 2)))
        elif two == "$(" or two[0] == "`":
            self._at += 2 if two == "$(" else 1
            self._commands(")" if two == "$(" else "`")
        elif two == "${":
            self._parameter(quoting)
        elif quoting == "bare" and (two[0] in "'\"" or two == "$'"):
            self._quoted(is_number)
        else:
            self._at += 1

    def _quoted(self, is_number: bool = False) -> None:
        opening = self._next(2) if self._next() == "$" else self._next()
        self._at += len(opening)
        if opening == "'":
            self._literal("'", "single")
        while (char := self._next()) and char != opening[-1]:
            if opening == '"':
                self._piece("double", is_number)
            else:
                self._take(self._at + 1 + (char == "\\"), "glued" if char == "\\" else "dollar")
        self._at += 1

    def _parameter(self, around: Quoting) -> None:
        name = _PARAMETER.match(self._text, self._at + 2)
        self._at = name.end() if name else self._at + 2
        if self._next() == MARK:
            self._take(self._at + 1, "glued")
        if self._next() == "[":
            self._at += 1
            self._arithmetic("[", "]", 1)
        if re.fullmatch(r":[^-=+?]", self._next(2)):
            self._arithmetic("{", "}", 1)
            return
        while (char := self._next()) and char != "}":
            if char == "'" and around != "bare":
                self._at += 1
            else:
                self._piece("bare")
        self._at += 1

    def _arithmetic(self, opener: str, closer: str, depth: int) -> None:
        while depth and (char := self._next()):
            depth += (char == opener) - (char == closer)
            self._piece("double", is_number=True)

    def _here_documents(self) -> None:
        pending, self._pending = self._pending, []
        for here, command in pending:
            word = re.sub(r"""['"\\]""", "", here[2])
            last = re.compile(rf"^\t{{0,{99 * bool(here[1])}}}{re.escape(word)}$", re.MULTILINE)
            start, found = self._at, last.search(self._text, self._at, self._end)
            end, after = (found.start(), found.end() + 1) if found else (self._end, self._end)
            outer, self._end = self._end, end
            while word == here[2] and self._next():
                self._piece("double")
            self._take(end, "sealed")
            self._end = outer
            self._take(after, "glued")
            if program := next(filter(None, map(reads_code, command.pipeline)), ""):
                self._runs(program, start, end)

    def _literal(self, closer: str, quoting: Quoting) -> None:
        end = self._end
        with suppress(ValueError):
            end = self._text.index(closer, self._at, self._end)
        self._take(end, quoting)

    def _take(self, end: int, quoting: Quoting) -> None:
        for spot in self._within(self._at, end):
            spot.quoting = quoting
        self._at = end
