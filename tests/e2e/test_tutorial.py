"""A reader who types what docs/tutorial.md says sees what it shows."""

import html
import os
import re
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2

from tests.fixtures.manual import blocks, files_of
from tests.fixtures.project import WAYPOST
from tests.fixtures.terminals import Terminal

PAGE = "docs/tutorial.md"


class Shell(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def spawn(self, script, **options):
        command = ["sh", "-ec", script]
        process = subprocess.Popen(command, cwd=self.folder, start_new_session=True, **options)

        @self.callback
        def stop():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

        return process

    def run(self, script):
        assert self.spawn(script, stdin=subprocess.DEVNULL).wait() == 0


def shows(terminal, sample):
    """Each line of the sample appears in its turn. An ellipsis stands for any text."""
    for line in sample.splitlines():
        if line.strip("…"):
            terminal.shows(".*".join(map(re.escape, line.split("…"))))


def approve_in_the_console(address):
    with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
        inbox = browser.get(address)
        assert ">Approve</button>" in inbox.text and "isleap" in inbox.text
        action = re.search(r'action="([^"]*/answer[^"]*)"', inbox.text)[1]
        form = {"csrf": re.search(r'name="csrf" value="([^"]*)"', inbox.text)[1], "does": "approve"}
        browser.post(inbox.url.join(html.unescape(action)), data=form).raise_for_status()


def test_the_tutorial_works_as_written(tmp_path, git_settings, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(WAYPOST).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("BROWSER", "true")
    files = files_of(PAGE)
    commands = [block for block in blocks(PAGE, "sh") if block not in files.values()]
    create, check, commit, first_run, second_run, ui, log, stats = commands
    checked, progress, question, first_end, second_end, story, figures = blocks(PAGE, "text")

    with Shell(tmp_path) as shell:
        shell.run(create)
        shell.folder = tmp_path / "leap"
        for name, text in files.items():
            with (shell.folder / name).open("a", encoding="utf-8") as file:
                file.write(text)
        shows(Terminal(shell, check), checked)
        shell.run(commit)

        terminal = Terminal(shell, first_run)
        shows(terminal, progress + question)
        terminal.types("d")
        shows(terminal, "+from calendar import isleap\nApprove?")
        terminal.types("y")
        shows(terminal, first_end)
        assert terminal.process.wait() == 0

        terminal = Terminal(shell, second_run)
        shows(terminal, progress + question)
        approve_in_the_console(Terminal(shell, ui).shows(r"http://\S+(?=\s)"))
        shows(terminal, second_end)
        assert terminal.process.wait() == 0

        shows(Terminal(shell, log), story)
        shows(Terminal(shell, stats), figures)
