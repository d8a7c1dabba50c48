import click
from click.core import ParameterSource

from waypost.adapters.inbound.cli.options import opened, project_options, serving_options


@click.command("serve")
@click.option(
    "--http",
    is_flag=True,
    help="Serve streamable HTTP at /mcp and the console at /ui, in place of stdio.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    envvar="WAYPOST_HOST",
    metavar="ADDRESS",
    help="Default: 127.0.0.1. Any but loopback needs a token and --allowed-host.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8765,
    envvar="WAYPOST_PORT",
    metavar="PORT",
    help="Default: 8765. 0 picks a free one.",
)
@click.option(
    "--allowed-host",
    "allowed_hosts",
    multiple=True,
    envvar="WAYPOST_ALLOWED_HOSTS",
    metavar="NAME",
    help="A name by which clients reach this server. Repeatable.",
)
@serving_options
@project_options
def command(http: bool, host: str, port: int, allowed_hosts: tuple[str, ...]) -> None:
    """Serve the project's definitions over MCP."""
    if http:
        from waypost.adapters.inbound.http.exposure import Exposure, check

        app = opened(create=True, channel="mcp", needs_definitions=True)
        exposure = Exposure(host, port, allowed_hosts)
        check(exposure, app.project.store.tokens)
        from waypost.adapters.inbound.http.service import serve_http

        serve_http(app, exposure)
        return
    source = click.get_current_context().get_parameter_source
    if ParameterSource.COMMANDLINE in map(source, ("host", "port", "allowed_hosts")):
        raise click.UsageError("--host, --port and --allowed-host need --http.")
    app = opened(create=True, channel="mcp", needs_definitions=True)
    from waypost.adapters.inbound.mcp.server import serve_stdio

    serve_stdio(app)
