"""Seeded damage to good input. WAYPOST_TEST_FULL=1 tries 25 times as many cases."""

import json
import os
import random
import re
import signal
import traceback
from contextlib import contextmanager
from functools import reduce
from operator import getitem

import pytest
import tomlkit
from ruamel.yaml import YAML

from tests.fixtures.servers import FULL, in_process

SEED = os.environ.get("WAYPOST_TEST_SEED", "0")
CPU_SECONDS = 20
"""A case that takes more has hung."""

MARKS = [
    pytest.mark.timeout(3_600 if FULL else 180),
    pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning"),
]
SPLICES = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b"\t", b"\n---\n", b'"', b"'", b"{", b"["),
    *(b": ", b"- ", b"? ", b"&a ", b"*a", b"<<: ", b"%YAML 9.9\n", b"\\ud800", b"9" * 5_000),
    *(b"!!binary ", b"!!set ", b"!!int ", b"!!bool ", b"!!omap ", b"!!python/name:os.getcwd "),
    *(b",", b"{{", b"}}", b"```", b"[" * 3_000, b"(" * 3_000, b" " * 30_000, b"-", b"\\", b"<"),
]
_UNWRITABLE = {
    "<deep>": "[" * 3_000 + "]" * 3_000,
    "<deeper than is stored>": "[" * 400 + "]" * 400,
    "<digits>": "9" * 5_000,
    "<overflow>": "1e999",
}
"""Values that a file can hold and Python cannot write, by the text that stands in for each."""

ODD = [
    *("", " ", "\0", "\ud800", "..", "../x", "/", "{", "{x}", "${x}", "END", "a.b", "é" * 300),
    *(None, True, 0, -1, 1.5, 10**30, float("nan"), float("inf"), "0001-01-01T00:00+23:00"),
    *(2**63, 1e308, -1e308, 10**400, "9999-12-31T23:59:59-23:00", "2026-01-02T09:00:00", "²"),
    *("9" * 5_000, "{{ item }}", "#", "(", *_UNWRITABLE),
]


class Dice(random.Random):
    def odd(self, depth=0):
        match self.randrange(6 if depth < 2 else 4):
            case 4:
                return [self.odd(depth + 1) for _ in range(self.randrange(3))]
            case 5:
                return {self.choice(["", "a"]): self.odd(depth + 1)} if self.randrange(3) else {}
        return self.choice(ODD)

    def spliced(self, content):
        start = self.randint(0, len(content))
        end = start + self.choice([0, 0, 1, 10, len(content)])
        return content[:start] + self.choice([*SPLICES, self.randbytes(2), b""]) + content[end:]

    def reshaped(self, tree):
        """Drop a part, rename it, or put an odd value or another part in its place."""
        tree = json.loads(json.dumps(tree))
        for _ in range(self.randint(1, 2)):
            if paths := list(_paths_in(tree)):
                *above, key = self.choice(paths)
                parent = reduce(getitem, above, tree)
                other = json.loads(json.dumps(reduce(getitem, self.choice(paths), tree)))
                how, old = self.choice(["odd", "odd", "other", "drop", "rename"]), parent[key]
                if how in ("odd", "other"):
                    parent[key] = self.odd() if how == "odd" else other
                else:
                    del parent[key]
                if how == "rename" and isinstance(parent, dict):
                    parent[str(self.choice(ODD))] = old
        return tree

    def mangled(self, content, suffix=".json"):
        """Text or bytes in the format that the suffix names, with its shape or its bytes spoilt."""
        content = content.encode() if isinstance(content, str) else content
        if suffix not in _FORMATS or not self.randrange(4):
            return self.spliced(content)
        load, dump = _FORMATS[suffix]
        return as_bytes(dump(self.reshaped(load(content))))

    def mangle(self, files):
        file = self.choice(sorted(files))
        file.write_bytes(self.mangled(file.read_bytes(), file.suffix))


def as_bytes(text):
    for stand_in, value in _UNWRITABLE.items():
        text = text.replace(f'"{stand_in}"', value)
    return text.encode(errors="surrogatepass")


def fuzz(check, cases):
    """Call `check(dice)` for each case, and report the first of each way in which it fails."""
    failures = {}
    for case in range(cases * (25 if FULL else 1)):
        try:
            with _capped():
                check(Dice(f"{SEED} {case}"))
        except Exception as error:  # noqa: BLE001 - it is reported below
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame.filename]
            told = "".join(traceback.format_list(ours[-3:]))
            failures.setdefault((type(error), told), f"Case {case}: {error!r:.600}\n{told}")
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)


def assert_sound(place):
    """Whatever was accepted can be audited, counted and shown, and no amount is negative."""
    for command in ("audit", "stats", "runs", "log"):
        assert (done := in_process(place, command)).exit_code == 0, done.output
    assert not re.findall(
        r'"\w+_(?:ms|usd|tokens)": ?-\d', in_process(place, "stats", "--json").stdout
    )


class Hung(Exception):
    pass


@contextmanager
def _capped():
    def give_up(*_):
        raise Hung

    before = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def _paths_in(tree, path=()):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield (*path, key)
            yield from _paths_in(tree[key], (*path, key))


def _toml(tree):
    """TOML has no null."""
    return tomlkit.dumps(json.loads(json.dumps(tree).replace("null", "false")))


_FORMATS = {
    ".json": (json.loads, json.dumps),
    ".jsonl": (
        lambda content: list(map(json.loads, content.splitlines())),
        lambda lines: "".join(f"{json.dumps(line)}\n" for line in lines),
    ),
    ".yml": (lambda content: YAML(typ="safe").load(content), json.dumps),
    ".toml": (lambda content: tomlkit.parse(content).unwrap(), _toml),
}
