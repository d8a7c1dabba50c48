"""The simulated world: a kitchen with a cook, a barrel of raw shrimps and a range."""

from collections.abc import Callable
from typing import Any, NamedTuple

from waypost.adapters.outbound.simulation.talk import SCENES, Line, Options, widgets_of
from waypost.domain.routine.conditions import INVENTORY_SLOTS
from waypost.domain.routine.screen import CONTINUE

REACH = 6
SIZE = 40
Result = dict[str, Any]


class Failed(Exception):
    """The game refuses a command."""


class Thing(NamedTuple):
    name: str
    actions: tuple[str, ...]
    x: int
    y: int


NPCS = (Thing("Cook", ("Talk-to",), 12, 10), Thing("Cat", ("Stroke",), 22, 14))
OBJECTS = (Thing("Barrel", ("Search",), 8, 13), Thing("Range", ("Cook",), 19, 10))


class Kitchen:
    def __init__(self) -> None:
        self.place = self.goal = (10, 10)
        self.items: list[str] = []
        self.ground = [Thing("Pot", ("Take",), 11, 12)]
        self.scene: Line | Options | None = None
        self.cooked = 0
        self.commands: dict[str, Callable[[str], Result]] = {
            "CLICK_CONTINUE": self._click_continue,
            "CLICK_DIALOGUE": self._click_dialogue,
            "CLICK_WIDGET": self._click_widget,
            "DROP_ITEM": self._drop,
            "FIND_NPC": lambda name: self._describe(self._find(NPCS, name)),
            "GOTO": self._goto,
            "INTERACT_NPC": lambda args: self._interact(NPCS, args),
            "INTERACT_OBJECT": lambda args: self._interact(OBJECTS, args),
            "LIST_OBJECTS": lambda _: self._list("objects", OBJECTS),
            "PICK_UP_ITEM": self._pick_up,
            "QUERY_GROUND_ITEMS": lambda _: self._list("items", tuple(self.ground)),
            "QUERY_INVENTORY": lambda _: self._inventory(),
            "QUERY_NPCS": lambda _: self._list("npcs", NPCS),
            "SCAN_OBJECTS": self._scan_objects,
            "SCAN_WIDGETS": self._scan,
        }

    def obey(self, word: str, args: str) -> Result:
        if word not in self.commands:
            raise Failed(f"Unknown command. The simulation has {', '.join(self.commands)}.")
        return self.commands[word](args)

    def walk(self) -> None:
        """Take one step towards the goal."""
        (x, y), (to_x, to_y) = self.place, self.goal
        self.place = (x + (to_x > x) - (to_x < x), y + (to_y > y) - (to_y < y))

    def state(self) -> Result:
        player = {
            "location": {"x": self.place[0], "y": self.place[1], "plane": 0},
            "isMoving": self.place != self.goal,
            "inventory": self._inventory(),
        }
        skills = {"cooking": {"level": 1 + self.cooked // 3}}
        return {"player": player, "dialogue": {"open": bool(self.scene)}, "skills": skills}

    def _goto(self, args: str) -> Result:
        tile = [int(n) for n in args.split()[:2] if n.isdecimal() and len(n) < 9]
        if len(tile) < 2 or max(tile) > SIZE:
            raise Failed(f"GOTO takes X and Y, from 0 to {SIZE}.")
        self.goal, self.scene = (tile[0], tile[1]), None
        return {"message": "On the way."}

    def _interact(self, things: tuple[Thing, ...], args: str) -> Result:
        name, _, action = args.partition(" ")
        thing = self._reach(things, name)
        if action.lower() not in ("", *map(str.lower, thing.actions)):
            raise Failed(f"{thing.name} has only {', '.join(thing.actions)}.")
        self.scene = SCENES["menu"] if thing.name == "Cook" else None
        if thing.name == "Barrel":
            self._take("Raw shrimps")
        elif thing.name == "Range":
            self.items[self._slot("Raw shrimps")] = "Shrimps"
            self.cooked += 1
        return {"message": f"{thing.actions[0]} {thing.name}"}

    def _pick_up(self, name: str) -> Result:
        thing = self._reach(tuple(self.ground), name)
        self._take(thing.name)
        self.ground.remove(thing)
        return {"item": thing.name}

    def _drop(self, name: str) -> Result:
        item = self.items.pop(self._slot(name))
        self.ground = [*self.ground[-INVENTORY_SLOTS:], Thing(item, ("Take",), *self.place)]
        return {"item": item}

    def _scan(self, _: str) -> Result:
        widgets = widgets_of(self.scene)
        return {"widgets": widgets, "count": len(widgets)}

    def _click_dialogue(self, text: str) -> Result:
        options = self.scene if isinstance(self.scene, dict) else {}
        for widget in widgets_of(self.scene):
            if text and widget["text"] in options and text.lower() in widget["text"].lower():
                return self._click_widget(str(widget["id"]))
        raise Failed(f"No option says '{text}'.")

    def _click_continue(self, _: str) -> Result:
        if not isinstance(self.scene, Line):
            raise Failed("There is nothing to continue.")
        self.scene = SCENES.get(self.scene.following or "")
        return {"message": "Continued."}

    def _click_widget(self, wanted: str) -> Result:
        widget = next((w for w in widgets_of(self.scene) if str(w["id"]) == wanted), None)
        if widget is None:
            raise Failed(f"No widget has the id '{wanted}'.")
        if isinstance(self.scene, dict) and widget["text"] in self.scene:
            self.scene = SCENES[self.scene[widget["text"]]]
        elif widget["text"].lower() == CONTINUE:
            self._click_continue("")
        return {"widget_id": widget["id"], "text": widget["text"]}

    def _take(self, item: str) -> None:
        if len(self.items) >= INVENTORY_SLOTS:
            raise Failed("The inventory is full.")
        self.items.append(item)

    def _slot(self, name: str) -> int:
        for slot, item in enumerate(self.items):
            if _is_named(item, name):
                return slot
        raise Failed(f"The inventory holds no {name}.")

    def _inventory(self) -> Result:
        return {"used": len(self.items), "items": [{"name": name} for name in self.items]}

    def _find(self, things: tuple[Thing, ...], name: str) -> Thing:
        named = [thing for thing in things if _is_named(thing.name, name)]
        if not named:
            raise Failed(f"There is no '{name}' here.")
        return min(named, key=self._distance)

    def _reach(self, things: tuple[Thing, ...], name: str) -> Thing:
        thing = self._find(things, name)
        if self._distance(thing) > REACH:
            raise Failed(f"{thing.name} is out of reach. First GOTO {thing.x} {thing.y} 0.")
        return thing

    def _scan_objects(self, name: str) -> Result:
        return self._list("objects", tuple(t for t in OBJECTS if name.lower() in t.name.lower()))

    def _list(self, key: str, things: tuple[Thing, ...]) -> Result:
        return {key: [self._describe(thing) for thing in things], "count": len(things)}

    def _describe(self, thing: Thing) -> Result:
        return thing._asdict() | {"distance": self._distance(thing)}

    def _distance(self, thing: Thing) -> int:
        return max(abs(thing.x - self.place[0]), abs(thing.y - self.place[1]))


def _is_named(name: str, wanted: str) -> bool:
    return name.lower() == wanted.lower().replace("_", " ")
