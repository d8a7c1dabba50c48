"""Editing a client's JSON or TOML config file while preserving the rest of its content."""

import json
import tomllib
from collections.abc import Sequence
from difflib import ndiff
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, cast

import tomlkit
from tomlkit.items import InlineTable

from waypost.adapters.outbound.agents import jsonc
from waypost.adapters.outbound.agents.clients import SERVER
from waypost.adapters.outbound.formats.lookalikes import advice_at, lines_of, toml_advice
from waypost.adapters.outbound.formats.nesting import is_deeper
from waypost.domain.core.errors import InvalidInput

MAX_DEPTH = 64


def read_text(path: Path) -> str:
    """A file's text with plain line endings, empty if it is absent."""
    return plain(read_as_saved(path))


def plain(saved: str) -> str:
    return "\n".join(lines_of(saved))


def read_as_saved(path: Path) -> str:
    """Read a file's text, keeping its byte order mark and line endings."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise unreadable(f"{path} is not UTF-8 text. Save it as UTF-8") from error
    except OSError as error:
        raise unreadable(f"{path} cannot be read: {error.strerror}") from error


def mentions_waypost(text: str) -> bool:
    """Ask this before parsing a config, so that a broken file that is not ours is no error."""
    return SERVER in text


def unreadable(message: str) -> InvalidInput:
    return InvalidInput("Unreadable config", f"{message}.")


class Config:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self._is_toml = path.suffix == ".toml"

    def table(self, *keys: str) -> dict[str, Any]:
        """The object under some keys, empty if it is absent."""
        try:
            found: Any = tomllib.loads(self.text) if self._is_toml else jsonc.loads(self.text)
        except json.JSONDecodeError as error:
            where = f"{self.path}:{error.lineno}"
            cause = advice_at(self.text, error.lineno)
            message = f"{where}: This is not valid JSON at column {error.colno}.{cause}"
            raise unreadable(message.removesuffix(".")) from error
        except tomllib.TOMLDecodeError as error:
            message = (
                f"{self.path}: This is not valid TOML: {error}.{toml_advice(self.text, error)}"
            )
            raise unreadable(message.removesuffix(".")) from error
        except (ValueError, RecursionError) as error:  # such as a number with too many digits
            raise unreadable(f"{self.path} cannot be read: {error}") from error
        if is_deeper(found, MAX_DEPTH):
            raise unreadable(f"{self.path}: It is nested more than {MAX_DEPTH} levels deep")
        for depth in range(len(keys) + 1):
            if not isinstance(found, dict):
                what = f"'{'.'.join(keys[:depth])}'" if depth else "The file"
                raise unreadable(f"{self.path}: {what} must hold an object of names and values")
            found = found.get(keys[depth], {}) if depth < len(keys) else found
        return dict(found)

    def put(self, keys: Sequence[str], value: object) -> None:
        """Set one value. If it is set already, not a byte changes."""
        if self.table(*keys[:-1]).get(keys[-1]) == value:
            return
        expected = inner = self.table()
        for key in keys[:-1]:
            inner = inner.setdefault(key, {})
        inner[keys[-1]] = value
        self.text = (_put_toml if self._is_toml else jsonc.put)(self.text, keys, value)
        if self.table() != expected:
            raise unreadable(
                f"{self.path}: Setting '{'.'.join(keys)}' would change other values too, so "
                "nothing was written. Write its dotted keys as a table, or set it by hand"
            )

    def remove(self, keys: Sequence[str | int]) -> None:
        """Remove an existing value, and any table that its removal leaves empty."""
        expected = self.table()
        while len(keys) > 1 and len(reduce(getitem, keys[:-1], cast(Any, expected))) == 1:
            keys = keys[:-1]
        del reduce(getitem, keys[:-1], cast(Any, expected))[keys[-1]]
        self.text = (_remove_toml if self._is_toml else jsonc.remove)(self.text, keys)
        if self.table() != expected:
            raise unreadable(
                f"{self.path}: Removing waypost would change other values too, so nothing was "
                "written. Remove it by hand"
            )
        if not self.text.strip("{} \n"):
            self.text = ""


def _remove_toml(text: str, keys: Sequence[str | int]) -> str:
    """Remove a key but keep the comments below it, which tomlkit would drop with the table."""
    document = tomlkit.parse(text)
    del reduce(getitem, keys[:-1], cast(Any, document))[keys[-1]]
    old, new = text.split("\n"), tomlkit.dumps(document).split("\n")
    kept = (line[2:] for line in ndiff(old, new) if line[0] in " +" or line.startswith("- #"))
    return "\n".join(kept).rstrip() + "\n"


def _put_toml(text: str, keys: Sequence[str], value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        if key not in table and not isinstance(table, InlineTable):
            # tomlkit would put the header beside any dotted keys, above keys that do not belong to
            # it.
            return _put_toml(f"{text.rstrip()}\n\n[{'.'.join(keys[:-1])}]\n".lstrip(), keys, value)
        table = table.setdefault(key, tomlkit.inline_table())
    table[keys[-1]] = value
    return tomlkit.dumps(document)
