"""Make report.png from the demo: `uv run python docs/screenshot.py`. Needs `chromium`."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

WIDTH = 1200


def waypost(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "waypost", *arguments], check=True, capture_output=True)


with TemporaryDirectory() as folder, sync_playwright() as playwright:
    project, report = Path(folder, "Demo"), Path(folder, "report.html")
    waypost("demo", "--keep", project)
    waypost("report", report, "add-a-feature", "--project", project, "--recent", "0")
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 900})
    page.goto(report.as_uri())
    graph = page.locator(".card:has(.graph)").first.bounding_box()
    assert graph
    page.screenshot(
        path=Path(__file__).with_name("report.png"),
        full_page=True,
        clip={"x": 0, "y": 0, "width": WIDTH, "height": graph["y"] + graph["height"] + 15},
    )
