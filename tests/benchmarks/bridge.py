"""An exchange through the bridge, beside a client that polls every 50 ms."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from tests.benchmarks.measuring import in_turns, ratio, show, spread, timed
from tests.fixtures.project import Place
from tests.fixtures.routines import mailbox, simulating

COMMAND = "QUERY_INVENTORY"
EXCHANGES = 20
ROUNDS = 5


def polling_exchange(box):
    """The usual client: write, look at once, and then look every 50 ms. It logs nothing."""
    before = box.response.read_bytes()
    draft = box.command.with_suffix(".draft")
    draft.write_text(f"{COMMAND}\n")
    draft.replace(box.command)
    while (content := box.response.read_bytes()) == before:
        sleep(0.05)
    assert json.loads(content)["status"] == "success"


def each_ms(exchange):
    return sum(timed(exchange) for _ in range(EXCHANGES)) / EXCHANGES * 1_000


def main():
    with TemporaryDirectory() as folder, Place(Path(folder, "project")) as place:
        game = Path(folder, "game")
        with simulating(game, "--poll-ms", 1):
            app, box = place.open(bridge=str(game)), mailbox(game)

            def logged():
                assert app.routines.send_command(COMMAND).success

            def bare():
                assert app.project.bridge.exchange(COMMAND, "", 3_000, bool).status == "success"

            logged()
            measures = {
                "50 ms polling loop": lambda: each_ms(lambda: polling_exchange(box)),
                "send_command, with two synced commits": lambda: each_ms(logged),
                "the bridge alone": lambda: each_ms(bare),
            }
            samples = in_turns(measures, ROUNDS)
    baseline = samples["50 ms polling loop"]
    show(
        "One exchange with a simulation that looks every 1 ms (target: under 0.5 of the loop)",
        ["Client", "ms", "Of the loop"],
        [(n, spread(ms, ".1f"), f"{ratio(ms, baseline):.2f}") for n, ms in samples.items()],
    )


if __name__ == "__main__":
    main()
