"""Encrypting values with a conversation's key."""

from os import urandom
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from waypost.domain.core.errors import InvalidInput, StoreError
from waypost.domain.dialogue.events import Sealed

BLOCK = 32
"""Sealed values are padded to a multiple of this, so that length does not tell yes from no."""

_encode = msgspec.json.Encoder().encode


def new_key() -> bytes:
    return urandom(64)


class KeyVault:
    """AES-256-SIV. It is deterministic, so a repeated request is recognised by its stored bytes."""

    def __init__(self, key: bytes) -> None:
        try:
            self._cipher = AESSIV(key)
        except (ValueError, TypeError) as error:
            raise _wrong_key() from error

    def seal(self, value: object, label: str) -> Sealed:
        """Encrypt a value. The label makes equal values of different slots encrypt differently."""
        try:
            plain = _encode((label, value))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InvalidInput(
                "Invalid value", f"A value is not JSON data ({type(error).__name__})."
            ) from None
        return Sealed(self._cipher.encrypt(plain + b" " * (-len(plain) % BLOCK), None))

    def open(self, sealed: Sealed) -> Any:
        try:
            return msgspec.json.decode(self._cipher.decrypt(sealed.sealed, None))[1]
        except InvalidTag as error:
            raise _wrong_key() from error


def _wrong_key() -> StoreError:
    return StoreError(
        "Wrong key",
        "A conversation's stored key does not open it. Restore the store from a backup.",
    )
