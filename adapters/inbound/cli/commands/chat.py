import click

from waypost.adapters.inbound.cli.options import handler_options, opened, project_options


@click.command("chat")
@click.argument("dialogue", required=False)
@click.option("--conversation", metavar="ID", help="The one to start or continue. Default: new.")
@handler_options
@project_options
def command(dialogue: str | None, conversation: str | None) -> None:
    """Try a dialogue's flows in the terminal. It needs no model."""
    from waypost.adapters.inbound.chat.terminal import chat

    chat(opened(create=True, needs_definitions=True).dialogues, dialogue, conversation)
