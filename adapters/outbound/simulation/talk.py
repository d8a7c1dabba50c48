"""What the simulated cook has to say, and the widgets that show it."""

from typing import Any, NamedTuple

from waypost.domain.routine import screen


class Line(NamedTuple):
    speaker: str
    text: str
    following: str | None = None


Options = dict[str, str]
"""The scene that each option leads to."""

SCENES: dict[str, Line | Options] = {
    "menu": {
        "What's wrong?": "trouble",
        "What's cooking?": "dish",
        "I must be going.": "parting",
    },
    "trouble": Line("Cook", "Forty guests and no shrimps! Take some from the barrel to the range."),
    "dish": Line("Cook", "Nothing yet, and that is the trouble.", "menu"),
    "parting": Line("Player", "I must be going."),
}


def widgets_of(scene: Line | Options | None) -> list[dict[str, Any]]:
    shown = [(548, 1, "Inventory"), (548, 2, "Settings")]
    if isinstance(scene, Line):
        group = screen.PLAYER_SPEAKS if scene.speaker == "Player" else screen.OTHER_SPEAKS
        shown += [
            (group, screen.SPEAKER_CHILD, scene.speaker),
            (group, screen.SPEECH_CHILD, scene.text),
            (group, 5, "Click here to continue"),
        ]
    elif scene:
        shown += [(screen.OPTIONS, n, text) for n, text in enumerate(["Select an option", *scene])]
    return [
        {
            "id": group << 16 | child,
            "text": text,
            "bounds": {"x": 20, "y": 20 * row, "width": 480, "height": 18},
        }
        for row, (group, child, text) in enumerate(shown)
    ]
