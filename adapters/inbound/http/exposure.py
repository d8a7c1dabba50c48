"""Who can reach the server, and which protections that requires."""

import re
import socket
from dataclasses import dataclass
from ipaddress import ip_address

from waypost.adapters.outbound.store.tokens import SqlTokens
from waypost.domain.core.errors import InvalidInput, Refused

_LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Exposure:
    host: str
    port: int
    allowed_hosts: tuple[str, ...] = ()

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def is_shared(self) -> bool:
        """Whether others can reach it. An allowed host on loopback implies a proxy, so they can."""
        return not self.is_loopback or bool(self.allowed_hosts)

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    def host_headers(self) -> list[str]:
        """In the SDK's notation. A name without a port is allowed on any."""
        local = (*_LOCAL_NAMES, self.url_host) if self.is_loopback else ()
        return [name + port for name in (*self.allowed_hosts, *local) for port in ("", ":*")]


def check(exposure: Exposure, tokens: SqlTokens) -> None:
    for name in exposure.allowed_hosts:
        if not _HOST.fullmatch(name):
            raise InvalidInput(
                "Invalid settings",
                f"--allowed-host '{name}' is no host name. Give it as clients write it, with no "
                "scheme, path or wildcard: waypost.example.com.",
            )
    missing = []
    if exposure.is_shared and all(token.revoked for token in tokens.all()):
        missing.append("a bearer token (`waypost token add NAME`)")
    if exposure.is_shared and not exposure.allowed_hosts:
        missing.append("the name that clients use for it (--allowed-host NAME)")
    if missing:
        raise Refused(
            "Unprotected server",
            f"Other machines could reach this server, so it needs {' and '.join(missing)}.",
        )


def listen(exposure: Exposure) -> socket.socket:
    family = socket.AF_INET6 if ":" in exposure.host else socket.AF_INET
    try:
        listener = socket.create_server((exposure.host, exposure.port), family=family)
    except (OSError, TypeError) as error:  # TypeError is how a name that cannot be encoded fails
        raise Refused(
            "Cannot listen",
            f"Cannot listen on {exposure.url_host}:{exposure.port}: {error}. "
            "Choose another --host or --port.",
        ) from error
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
