"""Make the pictures from the demo: `uv run python docs/screenshot.py`. Needs `chromium`."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

WIDTH = 1280
WAYPOST = [sys.executable, "-m", "waypost"]


def save(page: Page, name: str, down_to: str) -> None:
    box = page.locator(down_to).first.bounding_box()
    assert box
    page.set_viewport_size({"width": WIDTH, "height": round(box["y"] + box["height"]) + 13})
    page.wait_for_timeout(500)
    page.screenshot(path=Path(__file__).with_name(f"{name}.png"))


with TemporaryDirectory() as folder, sync_playwright() as playwright:
    project, report = Path(folder, "shop"), Path(folder, "report.html")
    demo = [*WAYPOST, "demo", "--ui", "--no-open", "--port", "0", "--keep", str(project)]
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.set_viewport_size({"width": WIDTH, "height": 2000})
    with subprocess.Popen(demo, stdout=subprocess.PIPE, text=True) as console:
        try:
            assert console.stdout
            page.goto(next(line for line in console.stdout if "/ui/?key=" in line))
            page.locator(".file summary").last.click()
            save(page, "inbox", ".question")
            page.goto(f"{page.url}runs?process=ship-a-change&outcome=failure")
            page.locator("tbody a").first.click()
            save(page, "run", "#timeline")
        finally:
            console.terminate()
    writing = ["report", str(report), "ship-a-change", "--project", str(project)]
    subprocess.run([*WAYPOST, *writing], check=True)
    page.goto(report.as_uri())
    save(page, "report", ".card:has(.versions)")
