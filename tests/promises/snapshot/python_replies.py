"""The attributes that the documented methods declare for their replies."""

from operator import attrgetter
from tempfile import TemporaryDirectory
from typing import get_type_hints

import waypost
from tests.fixtures.project import Place
from tests.promises.snapshot.fields import reply_fields

DOCUMENTED = {
    "approvals.": "answer pending",
    "bots.": "action close_current_action",
    "dialogues.": "erase turn",
    "guidance.": "report start",
    "playbooks.": "available next_step select skip_step",
    "routines.": "click_continue click_text execute_routine get_command_response get_dialogue "
    "query_nearby save_routine scan_widgets send_command",
    "runs.": "finish finish_idle listing replay status",
    "statistics.": "adherence stats",
}


def declared():
    names = [part + method for part, methods in DOCUMENTED.items() for method in methods.split()]
    with TemporaryDirectory() as folder, Place(folder) as place:
        place.define("triage.json", {"action_types": [{"name": "read"}]})
        app = place.open()
        for name in names:
            yield from reply_fields(
                f"app.{name}()", get_type_hints(attrgetter(name)(app))["return"]
            )
        # The annotation of `priors` names a class that only a type checker imports.
        yield from reply_fields("app.priors()", type(app.priors("triage")))
    yield from reply_fields("waypost.Trace", waypost.Trace)
