"""Kill real servers, drivers and consoles at work, and check the stores from outside.

uv run python -m tests.faults.campaign --kills 2000

The seed fixes the plan and the choices, but not the order in which the system runs the processes.
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.faults.campaign.batch import MOST_DONE
from tests.faults.campaign.plan import STORES, batches, run_batch

TOTALS = {
    "immediate restart": "Restarts of PostgreSQL, immediate",
    "fast restart": "Restarts of PostgreSQL, fast",
    "full disk": "Full disks",
    "refusals": "Calls and starts refused because the store had failed",
    "unheard": "Calls recorded but not answered, and then repeated",
    "shared commits": "Commits shared by several commands (only PostgreSQL tells)",
    "steps": "Steps acknowledged",
    "answers": "Gates answered",
    "timers": "Timers fired",
    "runs": "Runs finished",
    "events": "Events",
    "problems": "Problems",
}


def show(totals):
    print("\n| Victim | Store | Kills | Kills that cut work off | Calls or steps cut off |")
    print("|---|---|---|---|---|")
    for kind in MOST_DONE:
        for store, counts in totals.items():
            figures = (f"{counts[kind, each]:,}" for each in ("kills", "interrupted", "cut off"))
            print(f"| {kind} | {store} | {' | '.join(figures)} |")
    print(f"\n| | {' | '.join(totals)} |\n|---|{'---|' * len(totals)}")
    for key, label in TOTALS.items():
        print(f"| {label} | {' | '.join(f'{counts[key]:,}' for counts in totals.values())} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store", choices=STORES, help="Default: both.")
    parser.add_argument("--keep", type=Path, help="A new folder for the projects and the errors.")
    given, totals = parser.parse_args(), defaultdict(Counter)
    plan = batches(given.kills, [given.store] if given.store else STORES)
    try:
        for number, (store, kills, fills_disk) in enumerate(plan):
            if keep := given.keep and given.keep.resolve() / str(number):
                keep.mkdir(parents=True)
            result = run_batch(store, kills, fills_disk, f"{given.seed} {number}", keep)
            totals[store].update(result.counts, problems=len(result.problems))
            print(f"{kills} kills on {store}: {len(result.problems)} problems")
            if fills_disk and not result.counts["full disk"]:
                print("The disk was not filled, because no tmpfs could be mounted.")
            sys.stdout.writelines(f"  {problem}\n" for problem in result.problems[:20])
    finally:
        show(totals)
    return any(counts["problems"] for counts in totals.values())


if __name__ == "__main__":
    sys.exit(main())
