import click

from waypost.adapters.inbound.cli.options import for_a_person, json_option, opened, project_options
from waypost.adapters.inbound.cli.output import local, print_json, say, table


@click.group("token")
def command() -> None:
    """Add, list and revoke the bearer tokens of `serve --http`."""


@command.command("add")
@click.argument("name")
@click.option("--read-only", is_flag=True, help="May read runs and statistics, but change nothing.")
@click.option("--approver", is_flag=True, help="For a person: may answer in the console.")
@json_option
@project_options
@for_a_person
def add(name: str, read_only: bool, approver: bool, as_json: bool) -> None:
    """Create a token and print it once. Its name is recorded as the actor of its calls."""
    if read_only and approver:
        raise click.UsageError("An approver changes runs, so it cannot be --read-only.")
    store = opened(create=True).project.store
    secret = store.tokens.add(name, read_only, approver)
    if as_json:
        access = {"read_only": read_only or approver, "approver": approver}
        print_json({"name": name, **access, "token": secret})
        return
    say(secret)
    click.echo(
        f"Keep it now: it cannot be shown again. Only its hash is in {store.database.where}",
        err=True,
    )


@command.command("list")
@json_option
@project_options
def list_(as_json: bool) -> None:
    """List the tokens by name."""
    tokens = opened().project.store.tokens.all()
    if as_json:
        print_json({"tokens": tokens})
    elif not tokens:
        say("No tokens yet. `waypost token add NAME` makes one.")
    else:
        rows = [
            (
                token.name,
                "revoked"
                if token.revoked
                else "approver"
                if token.approver
                else "read"
                if token.read_only
                else "read and write",
                local(token.created_at)[:16],
            )
            for token in tokens
        ]
        table(["Name", "Access", "Created"], rows)


@command.command("revoke")
@click.argument("name")
@json_option
@project_options
@for_a_person
def revoke(name: str, as_json: bool) -> None:
    """Revoke a token immediately, on every replica. Its runs are kept."""
    opened().project.store.tokens.revoke(name)
    if as_json:
        print_json({"name": name, "revoked": True})
    else:
        say(f"The token '{name}' is revoked.")
