"""Protection against other sites: the checks on a request, and the headers of a reply."""

import re
from hmac import compare_digest
from urllib.parse import parse_qsl

from starlette.requests import Request

from waypost.adapters.inbound.console.access import Person
from waypost.adapters.inbound.http.exposure import Exposure
from waypost.domain.core.errors import InvalidInput, LimitExceeded, Refused

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
MAX_FIELDS = 20

_PORT = re.compile(r":\d+$")


def require_own_site(request: Request, exposure: Exposure) -> None:
    """Refuse a request from another site, which includes another port of this machine.

    A proxy may leave the port out of `Host`.
    """
    host = request.headers.get("host", "").lower()
    allowed = {name.lower() for name in exposure.host_headers()}
    if host.endswith("*") or (host not in allowed and _PORT.sub(":*", host) not in allowed):
        raise Refused(
            "Unknown host",
            "The request's Host header is not an allowed host. Use the address that was printed, "
            "or start `waypost serve --http` with --allowed-host NAME.",
        )
    origin = request.headers.get("origin")
    named = (origin or "").lower().partition("://")[2]
    is_proxied = exposure.is_shared and host == _PORT.sub("", named)
    if origin is not None and host != named and not is_proxied:
        raise Refused("Other site", "The request came from another site, so it was refused.")


def require_own_form(form: dict[str, str], person: Person) -> None:
    if not compare_digest(form.get("csrf", "").encode(errors="replace"), person.csrf.encode()):
        raise Refused(
            "Other site",
            "The form was not from your present visit to this console, so nothing was applied. "
            "Open the page again.",
        )


async def read_form(request: Request, most: int) -> dict[str, str]:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > most:
            raise LimitExceeded("call_bytes", most, "The form's size")
    try:
        fields = parse_qsl(body.decode(errors="replace"), True, max_num_fields=MAX_FIELDS)
    except ValueError:
        raise InvalidInput("Invalid form", "The form has too many fields.") from None
    return {name: value.replace("\r\n", "\n") for name, value in fields}
