"""Dividing a campaign into batches, each with a new store, and running them."""

import asyncio
import random
import re
import traceback
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.faults.campaign import checks, disks
from tests.faults.campaign.batch import Batch
from tests.faults.campaign.site import Receipts, Site
from tests.fixtures.postgres import running_postgres

STORES = ("SQLite", "PostgreSQL")
BATCH_KILLS = 200
KILLS_PER_OUTAGE = 40


class Result(NamedTuple):
    counts: dict
    problems: list
    log: list
    receipts: Receipts


def batches(kills, stores):
    """The store and the kills of each. A store's first batch is on a disk that is filled."""
    for done in range(0, kills, BATCH_KILLS * len(stores)):
        left = min(kills - done, BATCH_KILLS * len(stores))
        for n, store in enumerate(stores):
            if share := len(range(n, left, len(stores))):
                yield store, share, not done


def run_batch(store, kills, fills_disk, seed, keep=None):
    """`keep` is a folder for the project and the victims' errors."""
    with ExitStack() as stack:
        outside = keep or Path(stack.enter_context(TemporaryDirectory(prefix="waypost-faults-")))
        outside.chmod(0o755)  # PostgreSQL runs as another user
        (disk := outside / "disk").mkdir()
        is_small = fills_disk and stack.enter_context(disks.small_disk(disk))
        outages = ["full disk"] if is_small else []
        postgres = stack.enter_context(running_postgres(disk)) if store == "PostgreSQL" else None
        outages += ["immediate restart", "fast restart"] if postgres else []
        number = max(len(outages), kills // KILLS_PER_OUTAGE)
        site = Site(disk / "project", outside, postgres and postgres.fresh())
        batch = Batch(site, kills, (outages * number)[:number], random.Random(seed), postgres, disk)
        try:
            asyncio.run(batch.run())
        except ExceptionGroup:  # a caller was told something wrong, or the runs stalled
            said = [line for line in site.errors.read_text().splitlines() if '"info"' not in line]
            problems = [traceback.format_exc(), *dict.fromkeys(said[-40:])]
            return Result(batch.counts, problems, [], site.receipts)
        log = checks.read_log(site.store, postgres)
        problems = checks.problems(log, site.receipts) + checks.audit_problems(site)
        problems += re.findall(r"Traceback.{,4000}", site.errors.read_text(), re.DOTALL)
        batch.counts.update(checks.counts(log, site.receipts))
        return Result(batch.counts, problems, log, site.receipts)
