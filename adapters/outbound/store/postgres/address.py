"""Where a PostgreSQL store is: the connection's parameters, and the project's schema.

No message here repeats a URL or what libpq said of one, since either may hold a password.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from waypost.adapters.files import write_atomically
from waypost.adapters.settings import HOME
from waypost.domain.core.errors import InvalidInput

_URL = re.compile(r"(postgres(?:ql)?://(?:[^@/]*@)?[^@?]*)(?:\?([^@]*))?")
_SCHEMA = re.compile(r"[a-z_][a-z0-9_]{0,62}")


@dataclass(frozen=True)
class Address:
    parameters: dict[str, str] = field(repr=False)
    schema: str

    def __str__(self) -> str:
        given = self.parameters
        user = f"{given['user']}@" if "user" in given else ""
        port = f":{given['port']}" if "port" in given else ""
        server = f"{user}{given.get('host', '')}{port}"
        return f"postgresql://{server}/{given.get('dbname', '')}?schema={self.schema}"


def parse(url: str) -> tuple[dict[str, str], str | None]:
    """Split a URL into libpq's parameters and waypost's own one, `schema`."""
    parts = _URL.fullmatch(url)
    if not parts:
        raise _malformed()
    pairs = parts[2].split("&") if parts[2] else []
    ours = [pair for pair in pairs if pair.startswith("schema=")]
    theirs = "&".join(pair for pair in pairs if pair not in ours)
    try:
        parameters = conninfo_to_dict(f"{parts[1]}?{theirs}".removesuffix("?"))
    except (ProgrammingError, UnicodeError):
        raise _malformed() from None
    if not re.fullmatch(r"[\d,]*", str(parameters.get("port", ""))):
        raise _malformed()
    schema = _checked(unquote(ours[-1].partition("=")[2]), "The store's URL") if ours else None
    return {name: str(value) for name, value in parameters.items()}, schema


def recorded_schema(project: Path) -> str | None:
    path = _record(project)
    try:
        return _checked(path.read_text("utf-8-sig").strip(), f"{path}:1")
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput("Invalid settings", f"{path} cannot be read: {error}.") from error


def record_schema(project: Path, schema: str) -> None:
    """Save the schema's name in the project, so that a copy at any path finds the same log."""
    path = _record(project)
    try:
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, f"{schema}\n".encode())
    except OSError as error:
        raise InvalidInput(
            "Invalid settings",
            f"{path} cannot be written ({error.strerror}). Add ?schema={schema} to the URL.",
        ) from error


def proposed_schema(project: Path) -> str:
    return "_".join(["waypost", *re.findall(r"[a-z0-9]+", project.name.lower())])[:63]


def _record(project: Path) -> Path:
    return project / HOME / "postgres-schema"


def _checked(schema: str, source: str) -> str:
    if not _SCHEMA.fullmatch(schema):
        raise InvalidInput(
            "Invalid settings",
            f"{source}: a schema's name is up to 63 of a-z, 0-9 and _, with no digit first.",
        )
    return schema


def _malformed() -> InvalidInput:
    return InvalidInput(
        "Invalid settings",
        "The store's URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
        "with libpq's parameters or schema=NAME after a '?', and percent-encode any @ / % or "
        "space inside a part (@ is %40).",
    )
