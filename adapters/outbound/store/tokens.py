"""The bearer tokens of `serve --http`. They live in the store, so every replica knows them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256
from secrets import token_urlsafe

from msgspec import Struct

from waypost.adapters.outbound.store.database import Database
from waypost.domain.core.errors import InvalidInput, NotFound, Refused

_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_APPROVER = 2
"""Stored in the column `read_only`, so that an older server also denies it the tools that write."""

_SELECT = "SELECT name, read_only, created_at, hash FROM waypost_tokens"


class Token(Struct, frozen=True):
    name: str
    read_only: bool
    created_at: datetime
    revoked: bool
    approver: bool = False
    """Whether it may answer in the console. Like a read-only token, it can call no tool that
    writes."""


class SqlTokens:
    """The token table. A revoked token keeps its row, so revoking the last does not open the
    server."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, read_only: bool = False, approver: bool = False) -> str:
        """Create a token and return its secret. Only a hash of the secret is stored."""
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                "Invalid token name",
                "A token's name is up to 64 letters, digits and . _ @ + -, such as ada or ci-bot.",
            )
        secret = f"wp_{token_urlsafe(32)}"
        with self._database.transaction() as sql:
            added = sql.query(
                "INSERT INTO waypost_tokens VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET "
                "hash = excluded.hash, read_only = excluded.read_only, "
                "created_at = excluded.created_at WHERE waypost_tokens.hash IS NULL RETURNING name",
                (
                    name,
                    _hash(secret),
                    _APPROVER if approver else int(read_only),
                    datetime.now(UTC).isoformat(),
                ),
            )
        if not added:
            raise Refused(
                "Token exists",
                f"There is a token named '{name}'. To replace it, `waypost token revoke` it first.",
            )
        return secret

    def revoke(self, name: str) -> None:
        sql = "UPDATE waypost_tokens SET hash = NULL WHERE name = ? RETURNING name"
        if not self._database.query(sql, (name,)):
            raise NotFound(
                "No such token", f"No token is named '{name}'. `waypost token list` shows them."
            )

    def all(self) -> list[Token]:
        return sorted(map(_token, self._database.query(_SELECT)), key=lambda token: token.name)

    def find(self, secret: str) -> Token | None:
        return self.find_each([secret]).get(secret)

    def find_each(self, secrets: Iterable[str]) -> dict[str, Token]:
        """The live tokens among one or more secrets, in one query."""
        by_hash = {_hash(secret): secret for secret in secrets}
        sql = f"{_SELECT} WHERE hash IN ({','.join('?' * len(by_hash))})"
        return {by_hash[row[-1]]: _token(row) for row in self._database.query(sql, list(by_hash))}

    def ever_issued(self) -> bool:
        return bool(self._database.query("SELECT 1 FROM waypost_tokens LIMIT 1"))


def _hash(secret: str) -> str:
    """A secret is 256 random bits, so a salt or a slow hash would add nothing."""
    return sha256(secret.encode()).hexdigest()


def _token(row: tuple[str, int, str, str | None]) -> Token:
    name, read_only, created_at, hashed = row
    at = datetime.fromisoformat(created_at)
    return Token(name, bool(read_only), at, hashed is None, read_only == _APPROVER)
