"""SSH signatures, made and checked by `ssh-keygen -Y`."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from waypost.domain.core.errors import InvalidInput, Refused

NAMESPACE = "waypost"
"""Signatures that the same key made for anything else, such as a commit, do not verify."""

SECONDS = 300
"""Long enough to type a passphrase or touch a security key."""


class SshSignatures:
    def sign(self, message: bytes, key: str) -> str:
        with TemporaryDirectory(prefix="waypost-") as temporary:
            # With the message in a file, the terminal is free to ask for a passphrase.
            file = Path(temporary, "message")
            file.write_bytes(message)
            done = _keygen("sign", "-q", "-n", NAMESPACE, "-f", key, str(file), stdin=None)
            if done.returncode:
                raise InvalidInput("Not signed", f"The key {key} cannot sign: {_said(done)}.")
            return file.with_suffix(".sig").read_text("ascii")

    def verify(self, message: bytes, signature: str, allowed_signers: bytes) -> str:
        with TemporaryDirectory(prefix="waypost-") as temporary:
            signed, signers = Path(temporary, "signature"), Path(temporary, "signers")
            signed.write_bytes(signature.encode(errors="replace"))
            signers.write_bytes(allowed_signers)
            about = ("-n", NAMESPACE, "-s", str(signed))
            intact = _keygen("check-novalidate", *about, stdin=message)
            if intact.returncode:
                raise Refused(
                    "Bad signature",
                    "The signature does not fit what was signed, so one of them has been changed: "
                    f"{_said(intact, temporary)}.",
                )
            last = found = _keygen("find-principals", "-s", str(signed), "-f", str(signers))
            for name in found.stdout.decode(errors="replace").splitlines():
                last = _keygen("verify", *about, "-f", str(signers), "-I", name, stdin=message)
                if not last.returncode:
                    return name
            key = intact.stdout.decode(errors="replace").rpartition(" with ")[2].strip()
            raise Refused(
                "Signer not allowed",
                f"The signature is by the {key}, which the list of signers does not allow: "
                f"{_said(last, temporary)}. The key needs a line there, and if that line has "
                f'`namespaces`, they must include "{NAMESPACE}".',
            )


def _keygen(*arguments: str, stdin: bytes | None = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=stdin, capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired as error:
        message = f"ssh-keygen did not end within {SECONDS} seconds."
        raise InvalidInput("ssh-keygen failed", message) from error
    except (OSError, ValueError) as error:
        message = f"Signatures need ssh-keygen from OpenSSH 8.2 or later, on the PATH: {error}."
        raise InvalidInput("ssh-keygen failed", message) from error


def _said(done: subprocess.CompletedProcess[bytes], temporary: str | None = None) -> str:
    text = done.stderr.decode(errors="replace")
    if temporary:
        text = text.replace(str(Path(temporary, "signers")) + ":", "line ")
    lines = [line.strip("@. ") for line in text.splitlines()]
    return "; ".join(filter(None, lines))[-500:] or f"ssh-keygen exited with {done.returncode}"
