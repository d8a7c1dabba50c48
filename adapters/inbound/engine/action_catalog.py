"""A catalog built in Python."""

from collections.abc import Iterable
from hashlib import sha256

from waypost.application.guidance.prompts import catalog_section
from waypost.domain.core.vocabulary import Mode
from waypost.domain.guided.catalog import ActionType, Catalog, checked_name, tidy


class ActionCatalog:
    """A catalog built in Python. Runs with the same `name` share their priors.

    Without a name, catalogs that have the same action type names share them.
    """

    def __init__(
        self,
        action_types: Iterable[ActionType] = (),
        *,
        name: str = "",
        description: str = "",
        learn: bool = False,
    ) -> None:
        self.name = name
        self.description = description
        self.learn = learn
        self._types: dict[str, ActionType] = {}
        for action_type in action_types:
            self.add(action_type)

    def add(self, action_type: ActionType) -> None:
        """Add an action type, replacing any earlier one with the same name."""
        action_type = tidy(action_type)
        self._types[action_type.name] = action_type

    def get(self, name: str) -> ActionType | None:
        return self._types.get(name)

    def get_suggestions(self, name: str) -> list[str]:
        return list(self._types[name].suggested_next) if name in self._types else []

    def type_names(self) -> list[str]:
        return list(self._types)

    def to_prompt_section(self) -> str:
        return catalog_section(self._types.values())

    def definition(self, mode: Mode | None = None) -> Catalog:
        """The catalog as it now stands, in the form that a run is pinned to."""
        digest = sha256("\n".join(sorted(self._types)).encode()).hexdigest()
        return Catalog(
            kind="catalog",
            name=checked_name(self.name or f"catalog-{digest[:6]}", "A catalog's name"),
            description=self.description,
            mode=mode,
            learn=self.learn,
            action_types=tuple(self._types.values()),
        )
