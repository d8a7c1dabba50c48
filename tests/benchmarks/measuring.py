"""What the benchmarks share: taking turns, and printing medians with their spread."""

from statistics import median
from time import perf_counter

STEPS = 20
PLAYBOOK = {
    "description": "Twenty steps in a row",
    "steps": [
        {"id": f"step-{n}", "prompt": f"Do part {n} of the work, and check it."}
        for n in range(STEPS)
    ],
}


def timed(work, *arguments):
    start = perf_counter()
    work(*arguments)
    return perf_counter() - start


def in_turns(measures, rounds):
    """Take each measure once a round, so that a slow spell of the machine hits them all alike."""
    samples = {name: [] for name in measures}
    for n in range(rounds + 1):
        for name in list(measures)[:: 1 if n % 2 else -1]:
            sample = measures[name]()
            if n:  # the first round warms up
                samples[name].append(sample)
    return samples


def spread(samples, form=",.0f"):
    return f"{median(samples):{form}} ({min(samples):{form}} to {max(samples):{form}})"


def ratio(samples, baseline):
    """The median of round-by-round ratios."""
    return median(a / b for a, b in zip(samples, baseline, strict=True))


def show(title, headings, rows):
    rows = [headings, *[list(map(str, row)) for row in rows]]
    widths = [max(len(row[n]) for row in rows) for n in range(len(headings))]
    print(f"\n{title}")
    for row in rows:
        print(
            "  "
            + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def walk(app, name="bench"):
    """One whole run. Starting and ending it are part of what its twenty steps cost."""
    run_id = app.playbooks.next_step(workflow_id=name, current_step=0).run_id
    for position in range(1, STEPS + 1):
        reply = app.playbooks.next_step(run_id, position)
    assert reply.status == "finished"
