"""Classifying a tool call by its arguments. Only the class, such as `test`, is stored."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

from waypost.adapters.outbound.importers.shell_words import simple_commands

COMMANDS = {
    "commit": "git commit, jj commit, hg commit",
    "push": "git push, gh pr create",
    "test": "pytest, py.test, unittest, tox, nox, jest, vitest, mocha, rspec, phpunit, pest, "
    "ctest, bats, playwright test, cypress run, node --test, manage.py test, django test, "
    "rails test, cargo nextest, mvn verify, make check, gradle check, test.sh, run_tests*, "
    "run-tests*, runtests*, test_*.py, npm t, RUNNER test*",
    "lint": "ruff, flake8, pylint, mypy, pyright, black, isort, eslint, prettier, biome, tsc, "
    "rubocop, shellcheck, golangci-lint, gofmt, pre-commit, go vet, cargo clippy, cargo check, "
    "RUNNER lint*, RUNNER typecheck, RUNNER fmt, RUNNER format*",
    "install": "pip* install, uv sync, uv add, uv pip install, poetry install, poetry add, npm i, "
    "npm ci, npm install, pnpm install, pnpm add, yarn install, yarn add, bun install, bun add, "
    "cargo add, go get, bundle install, apt* install, brew install",
    "build": "make, cmake, ninja, gcc, g++, clang, javac, rustc, webpack, vite build, uv build, "
    "docker build, mvn package, mvn compile, mvn install, RUNNER build*",
    "edit": "sed -i*, perl -pi*, patch, apply_patch, git apply",
    "git": "git, gh",
    "search": "grep, rg, ag, find, fd",
    "read": "cat, head, tail, less, ls, tree, wc, nl, sed",
}
"""A command's activity is the first with a matching pattern. RUNNER is any of `_RUNNERS`."""

_RUNNERS = "npm pnpm yarn bun deno cargo go make just task mvn gradle dotnet mix swift bazel rake"
_SHELLS = re.compile(
    r"bash|(local_|power)?shell(_command)?|exec_command|container\.exec|execute_(bash|command)"
    r"|run_(shell_command|terminal_cmd|in_terminal)|terminal|run"
)
_EDITORS = re.compile(
    r"(multi|notebook)?edit|write|(apply_)?patch|replace|(write|edit|create)_file"
    r"|str_?replace(_editor|_based_edit_tool)?|file_editor"
)
_TESTERS = re.compile(r"(.*_)?run_?tests?")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n]+)")
_PROSE = (".md", ".mdx", ".rst", ".adoc")
_WRITERS = ("cat", "echo", "printf", "tee")
MOST = 20


class Activities:
    def __init__(self, own: Mapping[str, Sequence[str]] | None = None) -> None:
        """A project's `own` patterns come before the usual ones."""
        usual = [
            (activity, pattern.replace("RUNNER", runner))
            for activity, patterns in COMMANDS.items()
            for pattern in patterns.split(", ")
            for runner in (_RUNNERS.split() if "RUNNER" in pattern else [""])
        ]
        self._own = [
            (activity, command.words)
            for activity, patterns in (own or {}).items()
            for pattern in patterns
            for command in simple_commands(pattern)
        ]
        self._patterns = self._own + [(activity, text.split()) for activity, text in usual]
        self._by_program: dict[str, list[tuple[str, list[str]]]] = {}
        self._rank = list(dict.fromkeys([*(n for n in own or {} if n not in COMMANDS), *COMMANDS]))

    def of(self, tool: str, arguments: Any) -> tuple[str, ...]:
        """Return a call's activities. `docs` is an edit of prose only, and `unseen` an unlogged
        command."""
        if _TESTERS.fullmatch(tool.lower()):
            return ("test",)
        if is_shell(tool):
            return self.of_command(_command(_parsed(arguments)))
        if not _EDITORS.fullmatch(tool.lower()):
            return ()
        given = _parsed(arguments)
        fields = given if isinstance(given, dict) else {"input": given}
        if fields.get("command") == "view":
            return ()
        paths = [str(fields[key]) for key in _PATH_KEYS if key in fields]
        return (_edit_of(paths or _PATCHED.findall("\n".join(map(str, fields.values())))),)

    def of_command(self, command: str) -> tuple[str, ...]:
        found = [activity for activity, _ in groupby(self._each(command))]
        return tuple(found[-MOST:]) or (() if command else ("unseen",))

    def chief(self, does: Sequence[str]) -> str | None:
        """Return the activity that names a call, if it had several."""
        return next((activity for activity in self._rank if activity in does), None)

    def _each(self, text: str) -> Iterator[str]:
        for words, written in simple_commands(text):
            files = written + [w for w in words[1:] if words[0] == "tee" and w[:1] != "-"]
            kept = [f for f in files if not f.startswith(("/dev/", "/tmp/")) and f[-4:] != ".log"]
            if kept and words[0] in _WRITERS:
                yield _edit_of(kept)
            elif activity := next((a for a, p in self._for(words[0]) if _fits(p, words)), None):
                yield activity

    def _for(self, program: str) -> list[tuple[str, list[str]]]:
        if program not in self._by_program:
            if len(self._by_program) > 10_000:
                self._by_program.clear()
            fitting = [each for each in self._patterns if fnmatchcase(program, each[1][0])]
            self._by_program[program] = fitting
        return self._by_program[program]


def is_shell(tool: str) -> bool:
    return bool(_SHELLS.fullmatch(tool.lower()))


def _fits(pattern: list[str], words: list[str]) -> bool:
    """Whether a command matches. The pattern's words must come first, and its options anywhere."""
    plain = (word for word in words[1:] if not word.startswith("-"))
    if "--help" in words or "--version" in words:
        return False
    return all(
        any(fnmatchcase(word, wanted) for word in words)
        if wanted.startswith("-")
        else fnmatchcase(next(plain, ""), wanted)
        for wanted in pattern[1:]
    )


def _edit_of(paths: Sequence[str]) -> str:
    return "docs" if paths and all(p.strip().lower().endswith(_PROSE) for p in paths) else "edit"


def _parsed(arguments: Any) -> Any:
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments


def _command(given: Any) -> str:
    if isinstance(given, dict):
        if isinstance(several := given.get("commands"), list):
            return "\n".join(map(str, several))
        given = given.get("command") or given.get("cmd")
    if isinstance(given, list):
        words = [str(word) for word in given]
        return words[-1] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    return given if isinstance(given, str) else ""
