"""Signing and verifying with the real ssh-keygen, and keys made for the test."""

import shutil
import subprocess
from pathlib import Path

import pytest

from waypost.adapters.outbound.signatures import SshSignatures
from waypost.domain.core.errors import InvalidInput, Refused

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
signatures = SshSignatures()
MESSAGE = b'{"tree": "\xff"}\r\n'


@pytest.fixture
def key(tmp_path, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)

    def make(name, kind="ed25519", passphrase=""):
        path = str(tmp_path / name)
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
        return path

    return make


def line(name, key, options=""):
    return f"{name} {options} {Path(f'{key}.pub').read_text()}".encode()


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_listed_key_is_accepted_and_named(key, kind):
    ann, bob = key("ann's key", kind), key("bob")
    signers = b"# The team\n" + line("bob@example.com", bob)
    signers += line("ann@example.com", ann, 'namespaces="git,waypost"')
    assert signatures.verify(MESSAGE, signatures.sign(MESSAGE, ann), signers) == "ann@example.com"


def test_a_key_with_a_passphrase_asks_for_it(key, tmp_path, monkeypatch):
    ann, ask = key("ann", passphrase="open sesame"), tmp_path / "ask"
    ask.write_text("#!/bin/sh\necho open sesame")
    ask.chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(ask))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    assert signatures.verify(MESSAGE, signatures.sign(MESSAGE, ann), line("ann", ann)) == "ann"


def test_a_key_that_the_list_does_not_allow_is_refused_with_the_cause(key):
    ann = key("ann")
    signature = signatures.sign(MESSAGE, ann)
    for signers, cause in [
        (line("bob", key("bob")), "No principal matched"),
        (b"", "does not allow"),
        (b"\nann nonsense\n", "line 2: "),
        (line("ann", ann, 'namespaces="git"'), "line 1: key is not permitted"),
        (line("ann", ann, 'valid-before="20200101"'), "expired"),
    ]:
        with pytest.raises(Refused, match=f"by the ED25519 key SHA256:.*{cause}"):
            signatures.verify(MESSAGE, signature, signers)


def test_a_changed_message_or_a_signature_for_something_else_is_refused(key):
    ann = key("ann")
    good = signatures.sign(MESSAGE, ann)
    sign_for_git = ["ssh-keygen", "-Y", "sign", "-n", "git", "-f", ann]
    for_git = subprocess.run(sign_for_git, input=MESSAGE, capture_output=True, check=True).stdout
    for message, signature in [
        (MESSAGE + b" ", good), (MESSAGE, good[:99]), (MESSAGE, ""), (MESSAGE, for_git.decode()),
    ]:  # fmt: skip
        with pytest.raises(Refused, match="does not fit"):
            signatures.verify(message, signature, line("ann", ann))


def test_a_missing_key_or_program_is_named(key, tmp_path, monkeypatch):
    with pytest.raises(InvalidInput, match=r"absent cannot sign: .*No such file"):
        signatures.sign(MESSAGE, str(tmp_path / "absent"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InvalidInput, match="need ssh-keygen"):
        signatures.verify(MESSAGE, "", b"")
