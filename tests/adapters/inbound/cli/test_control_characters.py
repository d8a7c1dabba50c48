import json

from click.testing import CliRunner
from ruamel.yaml import YAML

from waypost.adapters.inbound.cli.root import waypost as cli

ODD = "\x7f\x90\u202d\u2067"


def test_no_command_prints_a_control_character_and_documents_read_back_the_same(place):
    name, task = f"look{ODD}up", f"Fix{ODD} the\u2028café"
    place.define(
        "habits.json", {"description": task, "action_types": [{"name": name}, {"name": "a\u202db"}]}
    )
    guidance = place.open().guidance
    run = guidance.start("habits", task).run_id
    guidance.report(run, name)
    guidance.report(run, "a\u202db", is_done=True)

    def printed(*arguments):
        done = CliRunner().invoke(cli, [*arguments, "--project", str(place.folder)])
        assert done.exit_code == 0, done.output
        assert set(done.output).isdisjoint(ODD), arguments
        return done.stdout

    for command in (["runs"], ["log"], ["replay", run], ["stats", "habits"], ["priors", "habits"]):
        printed(*command)
        printed(*command, "--json")
    assert json.loads(printed("runs", "--json"))["runs"][0]["task"] == task
    assert task in [
        json.loads(line)["data"].get("task") for line in printed("log", "--json").splitlines()
    ]
    catalog = YAML(typ="safe").load(printed("priors", "habits", "--as-catalog"))
    assert catalog == json.loads(printed("priors", "habits", "--as-catalog", "--json"))
    assert name in [each["name"] for each in catalog["action_types"]]
