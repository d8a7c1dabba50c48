import click

from waypost.adapters.inbound.cli.options import given_flags, json_option, project_options, setting
from waypost.adapters.inbound.cli.output import print_json, say
from waypost.adapters.outbound.agents.clients import CLIENTS

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red", "unchecked": "dim"}


@click.command("doctor")
@click.option(
    "--client",
    "clients",
    type=click.Choice(list(CLIENTS), case_sensitive=False),
    multiple=True,
    help="Test only this client. Default: each one that has an entry.",
)
@setting("--agent", metavar="NAME", help="Also start this agent, as `waypost run` would.")
@json_option
@project_options
def command(clients: tuple[str, ...], as_json: bool) -> None:
    """Start waypost as each client would, and say what is wrong and how to fix it."""
    from waypost.adapters.inbound.setup.doctor import examine

    findings = []
    for finding in examine(given_flags(), clients):
        findings.append(finding)
        if not as_json:
            known = finding.status != "unchecked"
            label, advice = (finding.status, "Fix: ") if known else ("not checked: ", "")
            say(f"{label:8}{finding.subject}: {finding.message}", _COLOURS[finding.status])
            if finding.fix:
                say(f"{'':8}{advice}{finding.fix}")
    ok = all(finding.status != "error" for finding in findings)
    if as_json:
        checks = [each for each in findings if each.status != "unchecked"]
        print_json(
            {"ok": ok, "checks": checks, "not_checked": [f for f in findings if f not in checks]}
        )
    if not ok:
        raise click.exceptions.Exit(1)
