"""Driven steps that must not change the files."""

import pytest


@pytest.mark.parametrize("does", ["prompt: $ touch new.txt", "run: touch new.txt"])
def test_a_read_only_step_that_changes_the_files_fails_and_loses_nothing(driven, does):
    driven.book(f"steps: [{{id: group, read_only: true, steps: [{{id: a, {does}}}]}}]")
    assert "files changed while it ran: new.txt" in driven.drive(code=1)["message"]
    assert (driven.folder / "new.txt").exists()


@pytest.mark.parametrize("isolate", [False, True])
def test_a_read_only_step_is_not_judged_where_a_writer_overlapped_it(driven, isolate):
    wait = "until test -e $OUT/wrote; do sleep 0.02; done; sleep 0.5"
    steps = [
        {"id": "reader", "prompt": f"$ {wait}", "read_only": True},
        {"id": "writer", "prompt": "$ sleep 0.3; touch new.txt $OUT/wrote", "isolate": isolate},
    ]
    driven.book({"steps": [{"id": "both", "parallel": True, "steps": steps}]})
    assert driven.drive()["success"]


def test_a_refused_write_does_not_fail_a_read_only_step_but_the_setting_can_fail_another(driven):
    driven.configure('permissions = "read"', "acp")
    driven.book("steps: [{id: a, prompt: write x, read_only: true}, {id: b, prompt: write x}]")
    assert "permissions is 'read'" in driven.drive(code=1)["message"]
    assert driven.results() == {"a": "passed", "b": "failed"}
