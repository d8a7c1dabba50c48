"""The reference pages, made from the code. `uv run python -m tests.reference` rewrites them."""

import ast
import inspect
import shutil
from functools import cache
from tempfile import TemporaryDirectory

import click
import msgspec

from tests.fixtures.project import ROOT, Place
from waypost.adapters.inbound.cli.options import project_options
from waypost.adapters.inbound.cli.root import waypost as root
from waypost.adapters.inbound.mcp.resources import TEMPLATES
from waypost.adapters.inbound.mcp.toolbox import Toolbox
from waypost.adapters.outbound.formats.playbooks.schema import playbook_schema
from waypost.domain.registry import CORE_TOPICS, TOPIC_PREFIXES

MADE = "<!-- Made from the code by `uv run python -m tests.reference`. -->"


def commands(group=root, path="waypost"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


@cache
def tools():
    """Every toolset's listing, with a bot called `BOT` that has one behavior."""
    with TemporaryDirectory() as folder, Place(folder) as place:
        shutil.copytree(
            ROOT / "adapters/starters/definitions", place.definitions, dirs_exist_ok=True
        )
        place.define("b/bot_config.json", {"name": "BOT", "behaviors": ["BEHAVIOR"]})
        place.define(
            "b/behaviors/BEHAVIOR/behavior.json",
            {"actions_workflow": {"actions": [{"name": "ACTION"}]}},
        )
        return Toolbox(place.open(bridge=folder, expand_bot_tools=True)).listing


def topics():
    own = {f"Only in `{prefix}` runs": each.topics for prefix, each in TOPIC_PREFIXES.items()}
    return {"In every kind of run": CORE_TOPICS} | own


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in lines
    )


def flag_rows(command, leave_out=()):
    records = [
        p.get_help_record(click.Context(command)) for p in command.params if p.name not in leave_out
    ]
    return [[f"`{flag}`", " ".join(about.split())] for flag, about in filter(None, records)]


def commands_page():
    shared = click.command("shared")(project_options(lambda: None))
    parts = [
        f"# Commands\n\n{MADE}",
        "A command exits 0 when all is well, 1 for a finding or a refusal, and 2 for wrong use. "
        "`--json` prints\none document (`log`: one event a line). A run id can be cut to any "
        "unique prefix. A command that only\nreads creates no store.",
        "Commands that open a project take these [settings](settings.md) after their name:",
        table(["Flag", "Meaning"], flag_rows(shared)),
        "For completion in bash, add this to `~/.bashrc`. Zsh takes `zsh_source`, and fish "
        "`fish_source`.",
        '```sh\neval "$(_WAYPOST_COMPLETE=bash_source waypost)"\n```',
    ]
    for path, command in commands():
        usage = " ".join([path, *command.collect_usage_pieces(click.Context(command))[1:]])
        parts += [f"## `{usage}`", inspect.cleandoc(command.help).replace("\b\n", "")]
        if rows := flag_rows(command, {"as_json", *(p.name for p in shared.params)}):
            parts.append(table(["Flag", "Meaning"], rows))
    return "\n\n".join(parts) + "\n"


def tools_page():
    parts = [
        f"# MCP tools\n\n{MADE}",
        "The list is fixed when the server starts. It holds the first four tools, and a kind's "
        "tools only if that\nkind has a definition or an open run (routines: if `--bridge` is "
        "given). The tools of a kind's first definition,\nor of a new bot, can be called at once "
        "but are listed only after a restart, which `get_status` then asks for.\nCalling a tool "
        "that does not exist is the JSON-RPC error -32602.",
        "Every reply comes whole as structured content and again as text, says what to call next, "
        "and stays under\n20,000 characters, with `left_out` saying what was cut. A refusal sets "
        '`isError` and has `status: "error"`,\na short `error` and a `message` that says what '
        "would work. Unknown arguments are refused. Repeating a\ncall with the same "
        "`request_id` changes nothing and gives the first reply again.",
        "In the text, each key has one line, on which notes, tasks and reasons stay as JSON. "
        "Prompts follow as they\nare written, unless one of their lines looks like waypost's own.",
        "`get_status` stays under 10 KiB if its tasks and prompts allow, because some clients cut "
        "there. It keeps\nthe latest notes and steps. A run that has more has the key `earlier`, "
        "which names the resource with the\npage before, and so does each page but the oldest. "
        "`waypost://runs` is paged in the same way. A run\nthat is touched while you read moves to "
        "the first page.",
        table(["Resource", "Holds"], [[f"`{t.uri_template}`", t.name] for t in TEMPLATES]),
    ]
    for tool in tools():
        schema = tool.input_schema
        rows = [
            [
                f"`{name}`" + ("" if name in schema.get("required", ()) else " (optional)"),
                ", ".join(f"`{value}`" for value in shape.get("enum", ())) or shape["type"],
                shape.get("description", ""),
            ]
            for name, shape in schema["properties"].items()
            if name != "request_id"
        ]
        also = " Read-only." * tool.annotations.read_only_hint + " Takes `request_id`." * (
            "request_id" in schema["properties"]
        )
        parts += [
            f"## `{tool.name}`",
            tool.description + also,
            table(["Argument", "Type", "Meaning"], rows),
        ]
    return "\n\n".join(parts) + "\n"


def events_page():
    parts = [
        f"# Events\n\n{MADE}",
        "`waypost log --json` prints each event with its `position` in the log, `run_id`, "
        "`version` in the run,\n`type`, `at` (UTC), `actor`, `channel` and `data`. "
        "The topic is its name in the store. `data` has these fields:",
    ]
    for title, named in topics().items():
        rows = [
            [
                f"`{event.__name__}`",
                f"`{topic}`",
                ", ".join(field.name for field in msgspec.structs.fields(event)),
                " ".join(ast.get_docstring(ast.parse(inspect.getsource(event)).body[0]).split()),
            ]
            for topic, event in named.items()
        ]
        parts += [f"## {title}", table(["Type", "Topic", "Fields", "Says"], rows)]
    return "\n\n".join(parts) + "\n"


PAGES = {
    "docs/commands.md": commands_page,
    "docs/tools.md": tools_page,
    "docs/events.md": events_page,
    "docs/playbook.schema.json": playbook_schema,
}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (ROOT / name).write_text(make(), "utf-8")
