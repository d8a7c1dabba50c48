import click

from waypost.adapters.cli.options import opened, project_options, serving_options


@click.command("serve")
@serving_options
@project_options
def command() -> None:
    """Serve the project's definitions over MCP."""
    app = opened(create=True, channel="mcp")
    from waypost.adapters.mcp.server import serve_stdio

    serve_stdio(app)
