"""The programs that a line of shell runs. Nothing is expanded, and bad syntax is no error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HERE = re.compile(r"(?<!<)<<-? *['\"\\]?([A-Za-z_]\w*)")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<into>\d?>>?(?!&))|(?P<dup>\d?>&\d?-?)|(?P<end>[;&|()\n])"""
    r"""|(?P<word>(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s;&|()>'"\\])++)""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
_PREFIX = re.compile(
    r"sudo|env|time|nice|nohup|exec|xvfb-run|timeout|if|then|else|do|while|until|!|\{"
    r"|npx|bunx|uvx|python[\d.]*|py|(ba|z)?sh"
)
_RUNS = {"uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "coverage", "bundle", "pipx"}
_SCRIPTS = {"npm", "pnpm", "yarn", "bun"}
_WITH_A_VALUE = {"--with", "--extra", "--group", "--project", "--directory", "--python", "--from"}
_PLACES = {"-C", "--prefix", "--filter", "--cwd", "--dir", "--git-dir"}
_ALIASES = {"gradlew": "gradle", "mvnw": "mvn"}
_LONGEST = 20_000


class Simple(NamedTuple):
    words: list[str]
    """The program's bare name and its arguments, without a launcher such as `uv run`."""
    written: list[str]


def simple_commands(text: str, depth: int = 0) -> Iterator[Simple]:
    words: list[str] = []
    written: list[str] = []
    into = words
    for token in _TOKEN.finditer(_without_documents(text)[:_LONGEST] + "\n"):
        if token.lastgroup == "word":
            word = token[0]
            into.append(word[1:-1] if word[0] in "'\"" and word[-1] == word[0] else word)
            into = words
        elif token.lastgroup == "into":
            into = written
        elif token.lastgroup == "end":
            if len(words) > 2 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
                yield from simple_commands(words[2], depth + 1) if depth < 3 else ()
            elif bare := _bare(words):
                yield Simple(bare, written)
            words, written = [], []
            into = words


def _without_documents(text: str) -> str:
    """Remove here-documents, which hold a file's content or a commit message, not commands."""
    kept, closing = [], ""
    for line in text.replace("\\\n", " ").splitlines():
        if closing:
            closing = "" if line.strip() == closing else closing
        else:
            kept.append(line)
            closing = found[1] if (found := _HERE.search(line)) else ""
    return "\n".join(kept)


def _bare(words: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        word, after = words[at], words[at + 1 : at + 2]
        name = word.rpartition("/")[2].removesuffix(".exe")
        if word == "-c":  # what follows is code
            break
        if (
            word in _WITH_A_VALUE
            or (name in _RUNS | _SCRIPTS and after == ["exec"])
            or (name in _RUNS and after == ["run"])
        ):
            at += 2
        elif _PREFIX.fullmatch(name) or _ASSIGNMENT.match(word) or re.match(r"-|\d+\w?$", word):
            at += 1
        else:
            return [_ALIASES.get(name, name), *_arguments(name, words[at + 1 :])]
    return []


def _arguments(program: str, words: list[str]) -> list[str]:
    while words and (words[0] in _PLACES or (program, words[0]) == ("git", "-c")):
        words = words[2:]
    return words[1:] if program in _SCRIPTS and words[:1] == ["run"] else words
