"""Tickets. Each holds all that the next call needs, so any server can accept it.

A ticket is not a secret. Its check digits only catch a model that miscopies or invents one.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from enum import StrEnum
from typing import NamedTuple
from zlib import crc32

from waypost.application.wording import in_quotes, one_line
from waypost.domain.core.errors import InvalidInput

_FORM = re.compile(r"(\w+)\.([a-z])([0-9a-z]+)(?:\.([\w-]+))?\.[0-9a-f]{3}", re.ASCII)


class Purpose(StrEnum):
    CLOSE = "s"
    ASK_AGAIN = "w"
    CLOSE_CLAIMED = "c"
    ASK_AGAIN_CLAIMED = "v"
    CLAIM_IN_RUN = "r"
    CLAIM_IN_PLAYBOOK = "p"
    CLAIM_ANYWHERE = "a"


CLAIMS = (Purpose.CLAIM_IN_RUN, Purpose.CLAIM_IN_PLAYBOOK, Purpose.CLAIM_ANYWHERE)


class Ticket(NamedTuple):
    run_id: str
    purpose: Purpose
    subject: int | str
    """The number of a visit, or else the token of a claim."""
    worker: str = ""

    def __str__(self) -> str:
        body = f"{self.run_id}.{self.purpose}{self.subject}"
        if self.worker:
            body += "." + urlsafe_b64encode(self.worker.encode()).decode().rstrip("=")
        return f"{body}.{crc32(body.encode()) & 0xFFF:03x}"


def read(text: str) -> Ticket:
    text = text.strip().strip("\"'`")
    try:
        if found := _FORM.fullmatch(text):
            purpose, worker = Purpose(found[2]), urlsafe_b64decode(f"{found[4] or ''}==").decode()
            subject = found[3] if purpose in CLAIMS else int(found[3])
            if str(ticket := Ticket(found[1], purpose, subject, worker)) == text:
                return ticket
    except ValueError:
        pass
    raise InvalidInput(
        "Invalid ticket",
        f"{in_quotes(one_line(text, 60))} is not a ticket that waypost gave. Copy it from the "
        "last reply, or call get_status.",
    )
