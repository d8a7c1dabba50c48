"""Signing in to the console, with the key that it printed or with a token."""

import hmac
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from secrets import token_urlsafe
from time import time

from msgspec.structs import replace

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.http.rate import RateLimit
from waypost.application.caller import Caller
from waypost.domain.core.errors import Refused, StoreError

SESSION_SECONDS = 30 * 86_400
MAX_SESSIONS = 50
WRONG_SECRETS_PER_SECOND = 10
_TOKEN = "wp_"


@dataclass(frozen=True)
class Person:
    caller: Caller
    secret: str
    """The secret in this person's cookie."""

    @property
    def csrf(self) -> str:
        """The token for this person's forms. Another site can send the cookie, but not compute
        this."""
        return hmac.new(self.secret.encode(), b"form", sha256).hexdigest()

    @property
    def has_token(self) -> bool:
        return self.secret.startswith(_TOKEN)


class Access:
    """Signs people in. The key is valid for as long as the process runs.

    The cookie that it is exchanged for survives a restart, because the store keeps its hash.
    Nothing on disk is enough to sign in.
    """

    def __init__(self, app: App, with_key: bool, is_shared: bool) -> None:
        self.key = token_urlsafe(24) if with_key else None
        self.cookie = f"waypost_{_hash(app.workspace.log.store_id)[:12]}"
        """Browsers share cookies between ports, so each store has its own."""
        self._session = f"s_{token_urlsafe(32)}"
        self._is_remembered = False
        self._owner = replace(app.caller, channel="api")
        self._store, self._is_shared = app.project.store, is_shared
        self._memo = f"sessions.{_hash(app.caller.actor)}"
        self._wrong = RateLimit(WRONG_SECRETS_PER_SECOND)
        self._known = {_hash(self._session)}
        """Secrets that have worked, so that someone else's wrong guesses do not lock them out."""

    def sign_in(self, offered: str, address: str) -> Person | None:
        """Sign in with the key or a token."""
        if not (self.key and hmac.compare_digest(_hash(offered), _hash(self.key))):
            return self.identify(offered, address)
        if not self._is_remembered:
            with suppress(StoreError):  # a store that cannot be written can still be shown
                self._remember()
        return Person(self._owner, self._session)

    def identify(self, secret: str, address: str) -> Person | None:
        """Identify a secret. It reads the store each time, so revocation applies at once
        everywhere."""
        if not secret:
            return None
        hashed = _hash(secret)
        if hashed not in self._known and not self._wrong.has_room(address):
            raise Refused("Too many tries", "Too many wrong keys came from this address. Wait.")
        caller = self._by_token(secret) if secret.startswith(_TOKEN) else self._by_session(hashed)
        if caller is None:
            self._known.discard(hashed)
            self._wrong.allows(address)
            return None
        self._known.add(hashed)
        return Person(caller, secret)

    def _by_token(self, secret: str) -> Caller | None:
        if token := self._store.tokens.find(secret):
            return Caller(token.name, "api", True, not token.approver, self._is_shared)
        return None

    def _by_session(self, hashed: str) -> Caller | None:
        if self.key and (hashed == _hash(self._session) or hashed in self._sessions()):
            return self._owner
        return None

    def _sessions(self, memo: str | None = None) -> dict[str, str]:
        """Return the expiry time of each live session, by its hash."""
        words = (memo or self._store.memos.get(self._memo) or "").split()
        pairs = zip(words[::2], words[1::2], strict=False)
        return {hashed: end for hashed, end in pairs if end.isdecimal() and int(end) > time()}

    def _remember(self) -> None:
        while not self._is_remembered:
            seen = self._store.memos.get(self._memo)
            own = _hash(self._session), str(int(time()) + SESSION_SECONDS)
            kept = [*self._sessions(seen).items(), own][-MAX_SESSIONS:]
            memo = " ".join(word for pair in kept for word in pair)
            self._is_remembered = self._store.memos.swap(self._memo, seen, memo)


def _hash(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
