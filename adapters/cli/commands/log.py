from time import sleep

import click

from waypost.adapters.cli.options import json_option, opened, project_options
from waypost.adapters.cli.output import local, one_line, print_json, say


@click.command("log")
@click.argument("run", required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep printing events as they come.")
@json_option
@project_options
def command(run: str | None, follow: bool, as_json: bool) -> None:
    """Show the events of one run, or of all."""
    from msgspec.structs import asdict

    workspace = opened().workspace
    run_id = run and workspace.runs.resolve(run)
    position = 0
    while True:
        for record in workspace.records(position):
            position = record.position
            if run_id and record.run_id != run_id:
                continue
            data = asdict(record.event)
            if as_json:
                keys = ("position", "run_id", "version", "type", "at", "actor", "channel")
                print_json({key: getattr(record, key) for key in keys} | {"data": data})
            else:
                facts = " ".join(f"{k}={v}" for k, v in data.items() if v and k != "body")
                say(f"{local(record.at)} {record.run_id[:8]} {record.type} {one_line(facts)}")
        if not follow:
            return
        sleep(0.2)
