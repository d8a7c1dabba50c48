"""Talking to the program one command at a time, as an agent does while it builds a routine."""

from hashlib import sha256
from threading import Event

from msgspec.structs import asdict

from waypost.application.routines import answers
from waypost.application.routines.answers import response, verdict
from waypost.application.routines.ports import Bridge
from waypost.application.routines.recording import Recording
from waypost.application.routines.watching import polls
from waypost.application.wording import in_quotes
from waypost.domain.core.errors import InvalidInput
from waypost.domain.routine import protocol, screen
from waypost.domain.routine.decide import worked


class Console:
    def __init__(self, bridge: Bridge | None, recording: Recording) -> None:
        self._optional_bridge = bridge
        self._recording = recording

    def send_command(
        self,
        command: str,
        await_condition: str = "",
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> answers.Sent:
        """Send a line. If a condition is given, it alone decides whether the command worked."""
        stopped = (cancelled or Event()).is_set
        answered, blind = self._recording.exchange(
            self._bridge, command, timeout_ms, request_id, await_condition, stopped
        )
        fields = response(answered.reply)
        fields["success"] = worked(answered)
        if answered.condition_met:
            fields["message"] = answers.ADVICE["success"]
        elif answered.condition_met is False:
            faults = [f"{await_condition} did not hold in time", blind, answered.reply.error]
            fields["error"] = "; ".join(filter(None, faults))
            fields["message"] = "The command was sent once. Look before sending it again."
        elif fields["success"] and protocol.starts_loop(command):
            fields["message"] = "The loop has only begun. In a routine, its step waits for the end."
        return answers.Sent(
            **fields, condition_met=answered.condition_met, elapsed_ms=answered.waited_ms
        )

    def get_command_response(
        self, timeout_ms: int | None = None, cancelled: Event | None = None
    ) -> answers.Response:
        """The program's latest reply, waiting up to the timeout if there is no complete one."""
        for _ in polls((timeout_ms or 0) / 1_000):
            if reply := self._bridge.latest():
                return answers.Response(**response(reply))
            if cancelled and cancelled.is_set():
                break
        error, message = "The program has written no whole reply.", "Call send_command first."
        return answers.Response(success=False, status=None, error=error, message=message)

    def scan_widgets(
        self,
        filter_text: str = "",
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> answers.Widgets:
        reply = self._ask(protocol.SCAN_WIDGETS, timeout_ms, request_id, cancelled)
        widgets = screen.widgets_in(reply.result, filter_text)
        advice = "Click one with send_command 'CLICK_WIDGET <id>', or change filter_text."
        return answers.Widgets(**verdict(reply, advice), widgets=widgets, count=len(widgets))

    def get_dialogue(
        self,
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> answers.DialogueShown:
        reply = self._ask(protocol.SCAN_WIDGETS, timeout_ms, request_id, cancelled)
        shown = screen.dialogue_in(reply.result)
        advice = "Call click_continue." if shown.type else "No dialogue is open."
        if shown.options:
            advice = "Call click_text with the text of an option."
        return answers.DialogueShown(
            **verdict(reply, advice), **asdict(shown), open=shown.type is not None
        )

    def click_text(
        self,
        text: str,
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> answers.Clicked:
        line = f"{protocol.CLICK_DIALOGUE} {protocol.command_line(text)}"
        reply = self._ask(line, timeout_ms, request_id, cancelled)
        return answers.Clicked(
            **verdict(reply, "Call get_dialogue to see what follows."),
            clicked=text if reply.status == "success" else None,
            widget_id=reply.result.get("widget_id") if isinstance(reply.result, dict) else None,
        )

    def click_continue(
        self,
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> answers.Answer:
        reply = self._ask(protocol.CLICK_CONTINUE, timeout_ms, request_id, cancelled)
        return answers.Answer(**verdict(reply, "Call get_dialogue to see what follows."))

    def query_nearby(
        self,
        radius: float | None = None,
        name_filter: str = "",
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> answers.Nearby:
        """List what is nearby. The program may refuse to list objects without a name, which is
        fine."""
        name = name_filter.strip()
        scan = protocol.command_line(f"{protocol.SCAN_OBJECTS} {name}")
        npcs = last = self._ask(protocol.QUERY_NPCS, timeout_ms, request_id, cancelled)
        advice = "Act on one with send_command."
        if npcs.status == "success":
            key = f"{request_id}\n{name}".removesuffix("\n")
            second_id = request_id and f"objects-{sha256(key.encode()).hexdigest()}"
            last = self._ask(scan, timeout_ms, second_id, cancelled)
            if last.status == "failed":
                why = in_quotes(last.error[:200])
                hint = "" if name else " Objects need a name: give it as name_filter."
                advice += f" The program listed no objects, saying {why}.{hint}"
        return answers.Nearby(
            **verdict(npcs if last.status == "failed" else last, advice),
            npcs=screen.things_in(npcs.result, "npcs", radius, name),
            objects=screen.things_in(last.result, "objects", radius, name),
        )

    @property
    def _bridge(self) -> Bridge:
        if self._optional_bridge is None:
            raise InvalidInput(
                "No bridge",
                "Routines need --bridge DIR, the folder that is shared with the program. "
                "`waypost simulate DIR` starts a simulated one.",
            )
        return self._optional_bridge

    def _ask(
        self, line: str, timeout_ms: int | None, request_id: str | None, cancelled: Event | None
    ) -> protocol.Reply:
        stopped = (cancelled or Event()).is_set
        answered, _ = self._recording.exchange(
            self._bridge, line, timeout_ms, request_id, stopped=stopped
        )
        return answered.reply
