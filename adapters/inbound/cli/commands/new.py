import os
import re
from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import json_option, project_options, settings
from waypost.adapters.inbound.cli.output import print_json, say
from waypost.domain.core.errors import Refused


@click.command("new")
@click.argument("name")
@json_option
@project_options
def command(name: str, as_json: bool) -> None:
    """Write a commented playbook to start from."""
    import json
    from importlib.resources import files

    from waypost.adapters.files import write_atomically
    from waypost.adapters.outbound.formats.playbooks.schema import playbook_schema

    stem = "-".join(re.sub(r"\.ya?ml$", "", name).split())
    if not re.fullmatch(r"\w[\w.-]{0,99}", stem):
        raise click.BadParameter("use letters, digits, '-' and '_'.", param_hint="NAME")
    given = settings()
    folder = next(
        (Path(p) for p in given.definitions if not Path(p).is_file()), given.home / "definitions"
    )
    path, schema = folder / f"{stem}.yml", given.home / "playbook.schema.json"
    if path.exists() or path.with_suffix(".yaml").exists():
        raise Refused("File exists", f"{folder} already has '{stem}'. Choose another name.")
    title = json.dumps(re.sub(r"[-_]", " ", stem).capitalize(), ensure_ascii=False)
    text = (files("waypost.adapters.starters") / "template.yml").read_text("utf-8")
    text = text.replace("TITLE", title).replace(
        "SCHEMA", Path(os.path.relpath(schema, folder)).as_posix(), 1
    )
    for target, content in ((schema, playbook_schema()), (path, text)):
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, content.encode())
    if as_json:
        print_json({"name": stem, "path": str(path)})
    else:
        say(f"Wrote {os.path.relpath(path)}. Edit it, then run `waypost check`.")
