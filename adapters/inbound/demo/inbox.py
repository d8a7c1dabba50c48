"""Two runs that are left waiting in the console: a fix with its diff, and a question."""

import subprocess
from contextlib import suppress
from datetime import timedelta

from waypost.adapters.inbound.demo.history import Past
from waypost.adapters.inbound.demo.stage import Stage

BUGGY = '''\
"""What a customer pays."""

TAX = 0.07


def total(prices, discount=0):
    """The sum of the prices, less a discount in per cent, with tax."""
    net = sum(prices)
    return round(net * (1 + TAX) - net * discount / 100, 2)
'''
FIXED = BUGGY.replace(
    "    net = sum(prices)\n    return round(net * (1 + TAX) - net * discount / 100, 2)\n",
    "    if not 0 <= discount <= 100:\n"
    '        raise ValueError(f"A discount of {discount}% is not possible.")\n'
    "    net = sum(prices) * (1 - discount / 100)  # tax is due on what is paid\n"
    "    return round(net * (1 + TAX), 2)\n",
)
TEST = """\
import unittest

from checkout import total


class Total(unittest.TestCase):
    def test_tax_is_charged_after_the_discount(self):
        self.assertEqual(total([60, 40], discount=50), 53.50)
"""
NOTE = """\
Tax was worked out on the full price, and the discount taken off afterwards. It now comes off first.

Orders with a discount that are already invoiced were overcharged. This refunds none of them."""


def leave_waiting(stage: Stage) -> None:
    with stage.app("person") as app:
        for run in app.runs.listing("feature", open_only=True).runs:
            app.approvals.answer(app.approvals.pending(run.run_id), via="flag")
            app.playbooks.next_step(run.run_id, 0)
    (stage.project / "checkout.py").write_text(BUGGY)
    (stage.project / ".gitignore").write_text(".waypost/\ngame/\n")
    with suppress(OSError):  # without git there is no diff, and all else works
        subprocess.run(["git", "init", "-qb", "main"], cwd=stage.project, capture_output=True)
    past = Past(stage, timedelta(minutes=55))
    with past.app("ada") as app:
        books, task = app.playbooks, "Discounted orders are charged too much tax"
        reply = books.next_step(books.select("fix-a-bug", task=task).run_id, 0)
        for file, text, note in (
            ("test_checkout.py", TEST, "The new test fails: 57.0 != 53.5."),
            ("checkout.py", FIXED, "The discount now comes off before tax."),
            ("checkout.py", FIXED, "All tests pass."),
            ("checkout.py", FIXED, NOTE),
        ):
            (stage.project / file).write_text(text)
            past.spend(3)
            reply = books.next_step(ticket=reply.ticket, note=note)
    with past.app("grace") as app:
        books = app.playbooks
        reply = books.next_step(
            books.select("ship-a-change", task="Show VAT on receipts").run_id, 0
        )
        while reply.step and reply.step.id != "ship":
            past.spend(4)
            if reply.status == "waiting":
                app.approvals.answer(app.approvals.pending(reply.run_id), via="console")
            reply = books.next_step(ticket=reply.ticket)
