"""One Apprise URL. Each send runs in its own process, whose output is discarded.

A receiver that hangs therefore blocks nothing, and no library message can leak the URL's secrets.
"""

import json
import re
import subprocess
import sys
from hashlib import sha256
from importlib.util import find_spec
from tempfile import TemporaryFile

from msgspec import to_builtins

from waypost.adapters.outbound.notices import sending
from waypost.application.notices.ports import Notice

NOT_INSTALLED = (
    "Notices need Apprise. Install waypost with its extra 'notify': in a clone, "
    "pip install '.[notify]'."
)


class AppriseReceiver:
    def __init__(self, url: str, number: int, salt: str) -> None:
        scheme = re.match(r"[a-z0-9]{1,20}(?=://)", url.strip())
        self.key = sha256(ascii((salt, url)).encode()).hexdigest()[:16]
        self._name = f"notify URL {number}" + (f" ({scheme[0]})" if scheme else "")
        self._url = url
        self._children: list[subprocess.Popen[bytes]] = []
        self._faults: list[str] = []

    @staticmethod
    def is_installed() -> bool:
        return find_spec("apprise") is not None

    @property
    def is_busy(self) -> bool:
        return any(child.poll() is None for child in self._children)

    def send(self, notices: list[Notice]) -> None:
        try:
            with TemporaryFile() as order:
                order.write(json.dumps([self._url, to_builtins(notices)]).encode())
                order.seek(0)
                child = subprocess.Popen(
                    [sys.executable, "-P", sending.__file__], stdin=order,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True,
                )  # fmt: skip
        except OSError as error:
            self._faults.append(f"A notice for {self._name} was not sent: {error.strerror}.")
        else:
            self._children.append(child)

    def faults(self) -> list[str]:
        faults, self._faults = self._faults, []
        for child in [child for child in self._children if child.poll() is not None]:
            self._children.remove(child)
            if child.returncode == sending.INVALID:
                faults.append(f"Apprise does not understand {self._name}.")
            elif child.returncode:
                faults.append(f"A notice for {self._name} was refused, or not answered in time.")
        return faults
