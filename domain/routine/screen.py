"""Reading the program's lists: its widgets, the dialogue that they show, and what is nearby."""

from typing import Any, Literal

from msgspec import Struct

PLAYER_SPEAKS, OTHER_SPEAKS, OPTIONS, MESSAGE, ITEM_NOTICE = 217, 231, 219, 229, 193
SPEAKER_CHILD, SPEECH_CHILD = 4, 6
HEADING = "select an option"
CONTINUE = "click here to continue"

DialogueType = Literal["options", "npc", "player", "continue"]


class Widget(Struct, frozen=True):
    id: Any
    text: str
    bounds: Any = None

    @property
    def place(self) -> tuple[int, int]:
        """The group and the child that the id packs together."""
        return divmod(self.id, 1 << 16) if isinstance(self.id, int) else (-1, -1)


class Option(Struct, frozen=True):
    text: str
    widget_id: int


class Dialogue(Struct, frozen=True):
    type: DialogueType | None
    speaker: str | None
    text: str | None
    options: list[Option]
    has_continue: bool


class Thing(Struct, frozen=True):
    name: str
    actions: list[Any]
    distance: float | None


def widgets_in(result: object, containing: str = "") -> list[Widget]:
    widgets = [
        Widget(entry.get("id"), str(entry.get("text") or ""), entry.get("bounds"))
        for entry in _entries(result, "widgets")
    ]
    return [widget for widget in widgets if containing.casefold() in widget.text.casefold()]


def widget_showing(result: object, text: str) -> Widget | None:
    """Find the widget with exactly this text, or else the first that contains it."""
    found = [widget for widget in widgets_in(result, text) if isinstance(widget.id, int)]
    return min(found, key=lambda w: w.text.strip().casefold() != text.casefold(), default=None)


def dialogue_in(result: object) -> Dialogue:
    shown = [widget for widget in widgets_in(result) if widget.text.strip()]
    said = [widget for widget in shown if CONTINUE not in widget.text.lower()]
    has_continue = len(said) < len(shown)
    options = [
        Option(widget.text, widget.id)
        for widget in said
        if widget.place[0] == OPTIONS and widget.text.strip().lower() != HEADING
    ]
    texts = {widget.place: widget.text for widget in said}
    speaking: tuple[tuple[int, DialogueType], ...] = (
        (OTHER_SPEAKS, "npc"),
        (PLAYER_SPEAKS, "player"),
    )
    for group, who in speaking:
        speaker, speech = texts.get((group, SPEAKER_CHILD)), texts.get((group, SPEECH_CHILD))
        if speaker or speech:
            return Dialogue("options" if options else who, speaker, speech, options, has_continue)
    notice = next((w.text for w in said if w.place[0] in (MESSAGE, ITEM_NOTICE)), None)
    if options:
        return Dialogue("options", None, notice, options, has_continue)
    return Dialogue("continue" if notice or has_continue else None, None, notice, [], has_continue)


def things_in(result: object, key: str, radius: float | None, named: str) -> list[Thing]:
    """List the entries that match the radius and name. An unknown distance matches no radius."""
    things = []
    for entry in _entries(result, key):
        name, actions, far = (
            str(entry.get("name") or ""),
            entry.get("actions"),
            entry.get("distance"),
        )
        distance = far if isinstance(far, int | float) else None
        within = radius is None or (distance is not None and distance <= radius)
        if within and _as_named(named) in _as_named(name):
            things.append(Thing(name, actions if isinstance(actions, list) else [], distance))
    return things


def _as_named(name: str) -> str:
    """Commands spell a name's spaces as underscores."""
    return name.replace("_", " ").casefold()


def _entries(result: object, key: str) -> list[dict[str, Any]]:
    entries = result.get(key) if isinstance(result, dict) else None
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []
