from tests.fixtures.consoles import MARKUP, Visitor
from tests.fixtures.playbooks import Lead, lead, pass_time
from tests.fixtures.project import of_type
from tests.promises.recordings.frozen import RELEASES, Frozen
from waypost.adapters.inbound.console import patches
from waypost.application.approvals import inbox
from waypost.application.audit.service import audit
from waypost.domain.core.events import ApprovalGranted

GATE = "steps: [{id: review, prompt: Show it., approval: required, timeout: 1h}]"
NOTE = "It is done. " * 100 + "Mind the migration."


def at_review(tied, task="Fix the tax"):
    agent = tied.begin(task=task)
    tied.write({"tax.py": "def tax():\n    return 7\n"})
    agent.close(), agent.close(), agent.close(note=NOTE)
    return agent


def answers(agent):
    return of_type(agent.events, "ApprovalGranted", "ApprovalRejected")


def test_a_gate_shows_its_whole_note_its_checks_and_its_diff_and_takes_an_approval(tied):
    agent, person = at_review(tied), Visitor(tied.place.open(actor="ada"))
    page = person.read()
    for expected in ("Fix the tax", NOTE, "test passed on these very files", "tax.py new file"):
        assert expected in page
    assert '<i class="keyword">def</i>' in person.get()
    assert "Nothing waits for you" in person.form()(does="approve", reason="Good")
    (given,) = answers(agent)
    assert (given.via, given.comment, given.code.tree) == ("console", "Good", tied.tree)
    assert agent.close() == "finished" and audit(agent.app.workspace).problems == []
    assert "Approved review (by ada, in the console)" in person.read(f"runs/{agent.id}/log")


def test_nothing_is_applied_if_the_files_changed_and_the_new_diff_can_then_be_approved(tied):
    agent, person = at_review(tied), Visitor(tied.place.open())
    submit = person.form()
    tied.write({"tax.py": "def tax():\n    return 0\n"})
    page = submit(409, does="approve", reason="My words")
    assert "Nothing was applied. The files have changed" in page
    assert "return 0" in page and "My words" in page and answers(agent) == []
    person.form()(does="approve")
    assert answers(agent)[0].code.tree == tied.tree


def test_a_command_that_may_not_run_is_in_the_inbox_until_it_starts(place):
    steps = "[{id: a, run: 'true'}, {id: q, ask: Go?}]"
    text = f"steps: [{{id: both, parallel: true, steps: {steps}}}]"
    agent, person = lead(place, text, {"allow_verify": False}), Visitor(place.open())
    agent.close()
    assert len(of_type(agent.events, "RunPaused")) == 1
    page = person.read(f"inbox/{agent.id}?step=a")
    assert "Paused at a" in page and "waypost init --allow-verify" in page
    assert f"waypost run --resume {agent.id[:8]}" in page and "2 waiting" in page
    agent.app = place.open(allow_verify=True)
    agent.close()
    assert [each.wait.instance for each in inbox.queue(agent.app.workspace).items] == ["q"]
    assert audit(agent.app.workspace).problems == []


def test_a_colleagues_answer_stands_even_once_the_same_step_asks_again(place):
    agent = lead(place, GATE)
    agent.close()
    late = Visitor(place.open(actor="ada")).form()
    Visitor(place.open(actor="bob")).form()(does="reject", reason="Too soon")
    assert "bob has already rejected 'review'." in late(409, does="approve")
    agent.close(), agent.close()
    assert "The run has since asked again" in late(409, does="approve")
    assert [type(event).__name__ for event in answers(agent)] == ["ApprovalRejected"]


def test_an_answer_that_comes_after_the_time_limit_or_the_end_says_so(place):
    first, app = lead(place, GATE), place.open()
    first.close()
    submit = Visitor(app).form()
    first.app.runs.finish(first.id, "abandoned")
    assert "The run has ended" in submit(409, does="approve")
    lead(place, GATE).close()
    submit = Visitor(app).form()
    pass_time(app, 4_000)
    assert "ran out" in submit(409, does="approve")


def test_a_rejection_needs_a_reason_and_a_question_takes_an_option_or_words(place):
    steps = """
    steps:
      - {id: where, ask: "Where to?", options: [here, "th\\eere"]}
      - {id: why, ask: "Why?"}
      - {id: review, prompt: Show it., approval: required}
    """
    agent, person = lead(place, steps), Visitor(place.open())
    assert "no such option" in person.form()(409, does="option-2")
    person.form()(does="option-1")
    assert "The answer is empty" in person.form()(409, does="approve", value=" ")
    person.form()(does="approve", value="It is\r\nnear")
    assert (agent.output("where"), agent.output("why")) == ("th\x1bere", "It is\nnear")
    agent.close(), agent.close()
    assert "Say why" in person.form()(409, does="reject")
    assert len(answers(agent)) == 2


def test_every_wait_is_listed_oldest_first_across_definitions_items_and_pages(place):
    place.define("older.yml", GATE.replace(", timeout: 1h", ""))
    app = place.open()
    pass_time(app, -5_000)
    Lead(app, "older", task="The oldest").close()
    many = "steps: [{id: ok, for_each: '%s', parallel: true, ask: 'Is {{ item }} fine?'}]"
    agent, person = lead(place, many % list(range(30))), Visitor(place.open())
    assert "31 waiting, oldest first The oldest 1.4 h" in person.read()
    assert "Is 24 fine?" in person.read("?page=2")
    person.form(f"inbox/{agent.id[:8]}?step=ok[7]")(does="approve", value="Yes")
    assert [event.instance for event in answers(agent)] == ["ok[7]"]
    assert inbox.count(app.workspace) == 30
    assert inbox.queue(app.workspace).items[1].command.endswith("VALUE --step 'ok[1]'")
    assert "Nothing waits there any more" in person.read(f"inbox/{agent.id}?step=ok[7]")


def test_what_the_agent_skipped_is_shown_and_its_words_stay_text(tied):
    agent = tied.begin(task=MARKUP)
    tied.write({f"{MARKUP.replace('/', '')}.html": f"{MARKUP}\u202e\x1b[31m\n"})
    agent.close(), agent.skip(MARKUP), agent.close(note=MARKUP)
    person = Visitor(tied.place.open(actor=MARKUP))
    assert f"test was skipped, with its check, by the agent: {MARKUP}" in person.read()
    assert r"\u202e\x1b[31m" in person.read()
    run = f"runs/{agent.id}"
    for path in ("", "runs", run, f"{run}/log", f"{run}/events/1", "processes", "processes/book"):
        assert "<b id=mine" not in person.get(path) and "\u202e" not in person.get(path)


def test_a_long_diff_is_cut_with_a_way_to_the_whole_of_the_same_tree(tied):
    at_review(tied)
    tied.write({"big.txt": "".join(f"line {n}\n" for n in range(4_000))})
    person = Visitor(tied.place.open())
    assert "line 3999" not in person.read() and "added tax.py" in person.read()
    whole = person.link("", "Read the whole patch")
    assert "+line 3999" in person.get(whole)
    tied.edit("good, and changed")
    person.get(whole, 409)


def test_a_patch_names_each_file_and_loses_no_line(repo):
    files = {"é ü.txt": "diff --git a b\n-- x\n@@ -1 +1 @@", "a.txt": None, "bin": b"\0\1"}
    repo.git("mv", "src/b.txt", "c.txt")
    repo.commit(files)
    parsed = {file.path: file for file in patches.parse(repo.git("show", "--format=") + "\n").files}
    assert set(parsed) == {"é ü.txt", "a.txt", "bin", "c.txt"}
    assert [(line.new, line.text) for line in parsed["é ü.txt"].lines if line.new] == [
        (1, "diff --git a b"), (2, "-- x"), (3, "@@ -1 +1 @@"),
    ]  # fmt: skip
    assert (parsed["a.txt"].removed, parsed["c.txt"].remarks) == (3, ["rename from src/b.txt"])
    assert "Binary" in parsed["bin"].remarks[-1]


def test_a_run_of_the_first_release_is_answered_in_words_that_the_release_can_read(place):
    Frozen(RELEASES / "0.1.0").copy_store(place.store)
    app = place.open()
    waiting = [run for run in app.runs.listing(open_only=True).runs if run.status == "waiting"]
    queue = inbox.queue(app.workspace, limit=1_000).items
    assert sorted(each.run.run_id for each in queue) == sorted(run.run_id for run in waiting)
    person = Visitor(app)
    for why in ("gate", "cap", "paused"):
        wait = next(each.wait for each in queue if each.wait.why == why)
        if why == "paused":
            assert "Why it is paused" in person.read(f"inbox/{wait.run_id}")
            continue
        person.form(f"inbox/{wait.run_id}")(does="approve")
        assert list(app.workspace.runs.events(wait.run_id))[-1].event == ApprovalGranted(
            wait.step, "api"
        )


def test_a_run_that_was_answered_after_its_driver_left_says_how_to_go_on(driven):
    driven.book("steps: [{id: q, ask: Go?}, {id: b, prompt: Go.}]")
    run_id, person = driven.drive(code=1)["run_id"], Visitor(driven.open())
    assert "driver has stopped" not in person.read(f"runs/{run_id}")
    driven.quick("approve", "--yes")
    assert f"waypost run --resume {run_id}" in person.read(f"runs/{run_id}")
    driven.resume()
    assert "driver has stopped" not in person.read(f"runs/{run_id}")
