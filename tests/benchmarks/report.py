"""What `stats` and the report cost as the log grows, beside merely decoding that log."""

import sys
from tempfile import TemporaryDirectory
from time import process_time

from tests.fixtures.histories import crowd
from tests.fixtures.project import Place
from waypost.adapters.outbound.report.page import render
from waypost.application.analytics.report.whole import gather


def timed(work, app):
    began = process_time()
    result = work(app)
    return result, f"{process_time() - began:9.3f}"


if __name__ == "__main__":
    print("CPU seconds, 50 action types\n     runs   events   decode    stats   report  page kB")
    for runs in map(int, sys.argv[1:] or (300, 3_000, 30_000)):
        with TemporaryDirectory() as folder, Place(folder) as place:
            crowd(writer := place.open(), runs, types=50)
            gather(writer.workspace)  # saves the projections, as a server does while it works
            events, decode = timed(lambda a: sum(1 for _ in a.workspace.records()), place.open())
            _, stats = timed(lambda app: app.statistics.stats(), place.open())
            page, report = timed(lambda app: render(gather(app.workspace), ""), place.open())
            print(f"{runs:9,}{events:9,}{decode}{stats}{report}{len(page.encode()) // 1000:9}")
