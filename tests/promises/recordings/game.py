"""A program for routines to drive over the documented file protocol. Nothing in it takes time.

`FAIL` fails, `TRY n` fails until it has been sent n times, `TAKE` and `DROP` change the inventory,
and `TALK` opens a dialogue. `BELL` has the caller cancel, unless the key that the routine would
wait for is there. `HANG` has it cancel and never replies.
"""

import json
from threading import Event, Lock, Thread

MENU, SPEECH = 219 << 16, 231 << 16
SCENES = {
    "": [],
    "menu": [(MENU, "Select an option"), (MENU + 1, "Any work?"), (MENU + 2, "Goodbye.")],
    "speech": [(SPEECH + 4, "Miller"), (SPEECH + 6, "Yes."), (SPEECH, "Click here to continue")],
}


class Game:
    def __init__(self, folder):
        self.folder = folder
        self.cancelled, self.busy = Event(), Lock()
        self._heard, self._items, self._scene = [], [], ""
        self._stop, self._thread = Event(), Thread(target=self._serve)

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        self._publish()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def give(self, item):
        self._items.append(item)
        self._publish()

    def _serve(self):
        while not self._stop.wait(0.0005):
            try:
                taken = (self.folder / "manny_command.txt").replace(self.folder / "taken")
            except FileNotFoundError:
                continue
            with self.busy:
                self._answer(taken.read_text("utf-8").strip())

    def _answer(self, command):
        line, _, request_id = command.partition(" --rid=")
        self._heard.append(line)
        word, _, text = line.partition(" ")
        result = self._obey(word, text)
        self._publish()
        reply = {"command": word, "request_id": request_id, "timestamp": len(self._heard)}
        if result is None:
            reply |= {"status": "failed", "error": "That cannot be done."}
        else:
            reply |= {"status": "success", "result": result}
        if word != "HANG":
            self._write("manny_response.json", reply)
        if word == "HANG" or (word == "BELL" and "Key" not in self._items):
            self.cancelled.set()

    def _obey(self, word, text):
        """The command's result, or None if it fails."""
        match word:
            case "SAY" | "BELL" | "HANG":
                pass
            case "TRY" if self._heard.count(f"TRY {text}") >= int(text):
                pass
            case "TAKE":
                self._items.append(text)
            case "DROP" if text in self._items:
                self._items.remove(text)
            case "TALK":
                self._scene = "menu"
            case "CLICK_DIALOGUE" if self._scene == "menu":
                self._scene = "speech"
            case "CLICK_CONTINUE" if self._scene == "speech":
                self._scene = ""
            case "SCAN_WIDGETS":
                return {"widgets": [{"id": n, "text": shown} for n, shown in SCENES[self._scene]]}
            case "QUERY_NPCS":
                return {"npcs": [{"name": "Miller", "actions": ["Talk-to"], "distance": 2}]}
            case "SCAN_OBJECTS":
                return {"objects": [{"name": "Hopper", "actions": ["Fill"], "distance": 7}]}
            case _:
                return None
        return {"done": word}

    def _publish(self):
        inventory = {"used": len(self._items), "items": [{"name": name} for name in self._items]}
        state = {"player": {"inventory": inventory}, "dialogue": {"open": bool(self._scene)}}
        # The size changes each time, so that a coarse file clock hides no write.
        self._write("manny_state.json", state | {"ticks": "." * len(self._heard)})

    def _write(self, name, content):
        draft = self.folder / f"{name}.draft"
        draft.write_text(json.dumps(content), "utf-8")
        draft.replace(self.folder / name)
