"""The project that the victims share, and the record of what they told their callers."""

import json
from dataclasses import dataclass, field

from tests.fixtures.project import Place
from tests.fixtures.servers import in_process, playbook

TALLY_STEPS = 24
PAUSE_SECONDS = 0.05
GATES = ("review", "ask[1]", "ask[2]")

WORK = """
steps:
  - {id: plan, prompt: Plan in the ARM arm.}
  - id: build
    for_each: "['a', 'b', 'c']"
    parallel: true
    prompt: Build {{ item }} in the ARM arm.
    timeout: 1h
  - {id: test, run: "true"}
  - {id: pause, wait: 50ms}
  - {id: ask, for_each: "['a', 'b']", parallel: true, ask: "Keep {{ item }}?"}
  - {id: review, prompt: Review in the ARM arm., approval: required, needs: [pause]}
  - {id: ship, prompt: Ship in the ARM arm., needs: [ask, review]}
"""

AGENT = """
arm=$(sed -n 's/.* in the \\([a-z]*\\) arm.*/\\1/p')
echo "$WAYPOST_RUN_ID $WAYPOST_STEP $arm agent-$$" >> "$0.log"
echo "agent-$$"
"""


@dataclass
class Receipts:
    """All that was heard outside the victims. Every task, note and comment is unique."""

    runs: dict = field(default_factory=dict)
    """The id that each task's run was said to have."""
    notes: list = field(default_factory=list)
    """The run, the instance and the note of each step that a server took."""
    skips: list = field(default_factory=list)
    printed: list = field(default_factory=list)
    """The run, the instance and the result of each step that a driver said had ended."""
    turns: list = field(default_factory=list)
    """The run, the instance and the answer of each start of the driven agent."""
    arms: set = field(default_factory=set)
    """Each run, with an arm that one of its prompts named."""
    answers: dict = field(default_factory=dict)
    """By comment: the run, the instance, and `taken`, `refused` or `unknown`."""
    cut_off: dict = field(default_factory=dict)
    """When each note, reason or comment was first left unanswered."""


class Site(Place):
    """`outside` is a folder that stays writable when the project's disk is full."""

    def __init__(self, folder, outside, store=None):
        super().__init__(folder)
        self.store = store or str(self.store)
        self.errors, self.receipts, self.http = outside / "errors", Receipts(), None
        self._agent = outside / "agent.sh"
        self._agent.write_text(AGENT)
        (self.folder / ".waypost/config.toml").write_text(
            f"[agents.scripted]\ncommand = {json.dumps(['sh', str(self._agent)])}\n"
            "[limits]\ncalls_per_second = 100_000\n"
        )
        self.define("tally.yml", playbook(TALLY_STEPS))
        self.define("work.yml", WORK.replace("ARM", "current"))
        variant = self.define("../variant.yml", WORK.replace("ARM", "variant"))
        started = self.command("experiment", "start", "work", "--variant", variant)
        assert started.exit_code == 0, started.output

    def command(self, *arguments):
        return in_process(self, *arguments, "--store", self.store)

    def read_agents_log(self):
        for line in self._agent.with_name("agent.sh.log").read_text().splitlines():
            run_id, instance, *arm, answer = line.split()  # no arm, if its driver died first
            self.receipts.turns.append((run_id, instance, answer))
            self.receipts.arms.update((run_id, each) for each in arm)
