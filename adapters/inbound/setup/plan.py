"""What `waypost init` will write."""

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from waypost.adapters.inbound.setup import finding, wording
from waypost.adapters.inbound.setup.draft import Draft
from waypost.adapters.inbound.setup.starters import command_for_tests, starters
from waypost.adapters.outbound.agents import entries, hooks
from waypost.adapters.outbound.agents.clients import CLIENTS, SERVER, Client, installed_clients
from waypost.adapters.outbound.agents.config import Config, read_text
from waypost.adapters.settings import HOME, Settings
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput

CONFIG = f"{HOME}/config.toml"
OWN_DEFINITIONS = f"{HOME}/definitions"
IGNORED = ["events.db*", "parsed.cache", "*.lock", "leases/"]

SHARED = ("store", "definitions", "mode", "share_worktrees")
"""The settings that every command must agree on. They go in the config, and no entry has them."""

_HEADER = "# Waypost's settings. Paths are relative to the project. Flags and WAYPOST_* win.\n"


class Plan:
    """The changes that `init` will make. Each method adds to the draft, which is written last."""

    def __init__(self, settings: Settings, given: Mapping[str, object]) -> None:
        self.draft = Draft(Path(settings.project))
        self.definitions: list[Definition] = []
        self.clients: list[str] = []
        self.warnings: list[str] = []
        self.effects: list[str] = []
        """What each newly added setting permits."""
        self.first_uses: list[str] = []
        """The steps that only the user can take."""
        self.test_command = ""
        """What the starters run the tests with, if any are added."""
        self.could_add_starters = False
        self._settings = settings
        self._project = self.draft.project
        self._given = {name: getattr(settings, name) for name in given if name != "project"}

    def configure(self, with_starters: bool = False) -> None:
        """Find or add definitions, keep the shared settings, and hide the store from git."""
        file = self.draft.file(CONFIG)
        values = {name: value for name, value in self._given.items() if name in SHARED}
        self._keep(values | self._find_definitions(not file.before, with_starters))
        self.warnings += [
            f"{variable} is set here, but a client may not pass it on to the server. "
            f"To keep it, give init --{name.replace('_', '-')}."
            for name in SHARED
            if name not in values and os.environ.get(variable := f"WAYPOST_{name.upper()}")
        ]
        self.draft.add_lines(f"{HOME}/.gitignore", IGNORED)
        store = Path(self._settings.store)
        if store.is_relative_to(self._project) and store != self._settings.home / "events.db":
            pattern = re.sub(r"[][*?\\]", r"\\\g<0>", self._relative(str(store)))
            self.draft.add_lines(".gitignore", [f"/{pattern}", f"/{pattern}-*", f"/{pattern}.lock"])

    def register(
        self, clients: Sequence[str], with_hooks: bool, portable: bool | None, new: Sequence[str]
    ) -> None:
        """Register clients, or with none named update those that have an entry. `new` ones get
        hooks."""
        present = self._entries(strict=clients)
        self.clients = list(dict.fromkeys(clients or [*present, *new] or ["claude"] * with_hooks))
        if portable is None:
            by_name = any(entries.program_of(entry) == "waypost" for entry in present.values())
            portable = by_name and bool(shutil.which("waypost"))
        serving = {name: value for name, value in self._given.items() if name not in SHARED}
        if not self.clients:
            self._keep(serving)
        # A flag left in an entry would override the config.
        overruled: entries.Flags = {f"--{name}": [] for name in self._given if name in SHARED}
        flags = {**entries.as_flags(serving), **overruled}
        if portable and (bridge := serving.get("bridge") or _full_bridge_path(present)):
            # only in the config can a path be relative to the project
            self._keep({"bridge": bridge})
            flags["--bridge"] = []
        actor = entries.as_flags({k: v for k, v in serving.items() if k == "actor"})
        for name in self.clients:
            self._add_entry(CLIENTS[name], present.get(name, {}), flags, portable)
            if with_hooks or name in new or self._has_hooks(CLIENTS[name]):
                self._add_hooks(name, {**actor, **overruled}, portable)
        if serving.get("allow_verify"):
            self.effects.append("--allow-verify lets the server run your playbooks' commands.")
        if self.clients and not portable and Path(sys.prefix).parent.name.startswith("archive-v"):
            self.warnings.append(
                "This waypost runs from uv's cache, which may be cleared. "
                "Install it with `uv tool install` and run `waypost init` again."
            )

    def unregistered(self) -> list[str]:
        """The clients on this machine whose config here does not name waypost."""
        files = {name: self._project / CLIENTS[name].file for name in installed_clients()}
        return [n for n, f in files.items() if not f.is_file() or b"waypost" not in f.read_bytes()]

    def uninstructed(self) -> list[str]:
        """The instruction files of these clients that lack the paragraph."""
        names = dict.fromkeys(CLIENTS[name].instructions for name in self.clients) or ["AGENTS.md"]
        return [name for name in names if wording.BEGIN not in read_text(self._project / name)]

    def instruct(self) -> None:
        for name in [CLIENTS[name].instructions for name in self.clients] or ["AGENTS.md"]:
            wording.add_paragraph(self.draft.file(name))

    def _add_entry(
        self, client: Client, entry: Mapping[str, object], flags: entries.Flags, portable: bool
    ) -> None:
        self.first_uses.append(client.first_use)
        if entries.url_of(entry):
            self.warnings.append(f"{client.file} reaches waypost over HTTP and was left alone.")
            return
        with self.draft.config(client.file) as config:
            added = entries.register(config, client, self._project, flags, portable)
        self.effects += [f"{client.file}: `{each.key}` {each.effect}." for each in added]

    def _add_hooks(self, name: str, flags: entries.Flags, portable: bool) -> None:
        client = CLIENTS[name]
        file = client.hooks.file
        if not self._has_hooks(client):
            effect = "the hook records which tools run, and denies commands that are for a person"
            self.effects.append(f"{file}: {effect}.")
        with self.draft.config(file) as config:
            left = hooks.install(config, name, self._project, flags, portable)
        self.warnings += [f"{file}: the hook `{line}` was left as it is." for line in left]
        self.first_uses += filter(None, [client.hooks.first_use])

    def _find_definitions(self, first_time: bool, with_starters: bool) -> dict[str, object]:
        settings, values = self._settings, dict[str, object]()
        survey = finding.survey(settings)
        chosen = "definitions" in self._given or settings.definitions != (self._own_folder(),)
        if not chosen and (paths := finding.search(settings, first_time or not survey.found)):
            listed = values["definitions"] = (self._own_folder(), *map(str, paths))
            survey = finding.survey(settings, *listed)
        for path in self._settings.definitions if "definitions" in self._given else ():
            if not Path(path).exists():
                raise InvalidInput("No such path", f"--definitions {path} does not exist.")
        self.definitions = [found.definition for found in survey.found.values()]
        errors = [problem for problem in survey.problems if problem.severity == "error"]
        self.warnings += [f"{e.path}:{e.line}: {e.message}" for e in errors]
        self.warnings += finding.left_out(settings, survey)
        if with_starters or not (chosen or self.definitions or errors):
            self._add_starters()
        if with_starters and self._own_folder() not in settings.definitions:
            values["definitions"] = (self._own_folder(), *settings.definitions)
        self.could_add_starters = first_time and not self.test_command
        return values

    def _add_starters(self) -> None:
        self.test_command = command_for_tests(self._project)
        taken = {definition.name for definition in self.definitions}
        for starter in starters(self._settings, self.test_command):
            if starter.definition.name in taken:
                continue
            self.definitions.append(starter.definition)
            for path, text in starter.texts.items():
                file = self.draft.file(f"{HOME}/{path}")
                file.after = file.before or text

    def _keep(self, values: Mapping[str, object]) -> None:
        if re.search(r"://[^/@]*:.*@|(?i:password\s*=)", str(values.get("store"))):
            raise InvalidInput(
                "Password in the config",
                f"{CONFIG} is meant to be committed, so it takes no password. Leave it out of "
                "--store and put it in ~/.pgpass or PGPASSWORD.",
            )
        with self.draft.config(CONFIG) as config:
            config.text = config.text or _HEADER
            for name, value in values.items():
                if isinstance(value, tuple):
                    value = [self._relative(item) for item in value]
                elif isinstance(value, str):
                    value = self._relative(str(value))
                dashed = name.replace("_", "-")
                config.put([dashed if dashed in config.table() else name], value)

    def _entries(self, strict: Sequence[str]) -> dict[str, dict[str, object]]:
        """The existing entries. A broken file is an error only if its client was asked for."""
        found = {}
        for name, client in CLIENTS.items():
            path = self._project / client.file
            try:
                if name in strict or not strict:
                    found[name] = Config(path, read_text(path)).table(client.key, SERVER)
            except InvalidInput as error:
                if strict:
                    raise
                self.warnings.append(error.message)
        return {name: entry for name, entry in found.items() if entry}

    def _has_hooks(self, client: Client) -> bool:
        path = self._project / client.hooks.file
        return bool(hooks.installed(Config(path, read_text(path)), client.hooks))

    def _own_folder(self) -> str:
        return str(self._project / OWN_DEFINITIONS)

    def _relative(self, text: str) -> str:
        inside = Path(text).is_relative_to(self._project)
        return Path(text).relative_to(self._project).as_posix() if inside else text


def _full_bridge_path(present: Mapping[str, Mapping[str, object]]) -> str | None:
    for entry in present.values():
        bridge = entries.value_of("--bridge", entries.flags_in(entries.args_of(entry), "serve"))
        if bridge and Path(bridge).is_absolute():
            return bridge
    return None
