"""A process to kill. It takes steps without pause, and writes down each that was acknowledged.

Started again, it repeats the call that it never heard back from, with the same `request_id`.
Even calls close a step of a run of its own. Odd ones skip a step of a run that all workers share,
which would show if it happened twice, since a skip names no position.
"""

import sys
from itertools import count
from pathlib import Path

import waypost

STEPS_A_RUN = 20


def opened(app, key):
    run_id = app.playbooks.select("long", request_id=key).run_id
    app.playbooks.next_step(run_id, 0, request_id=f"{key} opens")
    return run_id


def work(app, name, receipts):
    done = receipts.read_text().splitlines()
    shared = int(done[-1].split()[1]) if done else 0
    runs = {}

    def run(key):
        return runs.get(key) or runs.setdefault(key, opened(app, key))

    with receipts.open("a", buffering=1) as out:
        for n in count(len(done)):
            call = f"{name}:{n}"
            was_in_doubt = n == len(done) and app.workspace.run_of_request(call) is not None
            while True:
                try:
                    if n % 2:
                        app.playbooks.skip_step(run(f"shared {shared}"), call, request_id=call)
                    else:
                        own, step = divmod(n // 2, STEPS_A_RUN)
                        run_id = run(f"{name} {own}")
                        app.playbooks.next_step(run_id, step + 1, note=call, request_id=call)
                    break
                except waypost.Refused:
                    assert app.workspace.runs.current(run(f"shared {shared}")).run.finished
                    shared += 1
                except waypost.StoreError as error:
                    print(error.message, file=sys.stderr)
            out.write(f"{call} {shared} {was_in_doubt:d}\n")
            if receipts.with_name("stop").exists():
                return


if __name__ == "__main__":
    store, name = sys.argv[1:]
    with waypost.open(store=store, actor=name) as app:
        work(app, name, Path(f"{name}.receipts"))
