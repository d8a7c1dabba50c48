"""What `waypost init --remove` will take out of the clients' files."""

from collections.abc import Sequence

from waypost.adapters.inbound.setup import wording
from waypost.adapters.inbound.setup.draft import Draft
from waypost.adapters.outbound.agents import hooks
from waypost.adapters.outbound.agents.clients import CLIENTS, SERVER
from waypost.adapters.outbound.agents.config import mentions_waypost


def remove(draft: Draft, names: Sequence[str]) -> None:
    """Remove entries and hooks, and the instructions unless another registered client reads
    them."""
    for client in (CLIENTS[name] for name in names):
        with draft.config(client.file) as config:
            if mentions_waypost(config.text) and SERVER in config.table(client.key):
                config.remove([client.key, SERVER])
        with draft.config(client.hooks.file) as config:
            hooks.uninstall(config, client.hooks)
    for file in dict.fromkeys(CLIENTS[name].instructions for name in names):
        others = [c for name, c in CLIENTS.items() if name not in names and c.instructions == file]
        if not any(mentions_waypost(draft.file(client.file).after) for client in others):
            wording.remove_paragraph(draft.file(file))
