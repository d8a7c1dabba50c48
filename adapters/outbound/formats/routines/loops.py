"""A routine's loops, with each reference to a step resolved."""

from waypost.adapters.outbound.formats.routines.shapes import LoopShape, RangeShape
from waypost.adapters.outbound.formats.routines.text import Filler
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.routine.script import Loop, position_of

GOTO = "goto_step:"


class Loops:
    def __init__(self, positions: dict[str, int], filler: Filler) -> None:
        self._positions = positions
        self._size = len(positions)
        self._filler = filler
        self._document = filler.document

    def inner(self, loop: LoopShape) -> Loop | None:
        written, where = loop.inner, ("loop", "inner")
        if not written or not self._is_enabled(written, *where):
            return None
        first = self._position(written.start_step, 0, *where, "start_step")
        last = self._position(written.end_step, self._size - 1, *where, "end_step")
        if last < first:
            self._document.error("end_step comes before start_step.", *where, "end_step")
        on_exit = written.on_exit.strip()
        target = on_exit[len(GOTO) :] if on_exit.lower().startswith(GOTO) else ""
        if not target.strip() and on_exit.lower() not in ("", "continue"):
            self._document.error(f"Write on_exit as '{GOTO}<id>'.", *where, "on_exit")
        if not written.exit_conditions:
            self._document.warn("With no exit_conditions, only failures end this loop.", *where)
        conditions = self._conditions(written.exit_conditions, *where, "exit_conditions")
        return Loop(first, last, self._position(target, last + 1, *where, "on_exit"), conditions)

    def outer(self, loop: LoopShape) -> Loop | None:
        """Build the outer loop, from either the `outer` form or the equivalent flat form."""
        last, where = self._size - 1, ("loop", "outer")
        if loop.outer and self._is_enabled(loop.outer, *where):
            if loop.enabled and (loop.repeat_from_step or loop.stop_conditions):
                self._document.error("Use either `outer` or the flat form of a loop.", *where)
            if loop.outer.end_step and position_of(loop.outer.end_step, self._positions) != last:
                message = "An outer loop runs to the last step, so end_step is ignored."
                self._document.warn(message, *where, "end_step")
            first = self._position(loop.outer.start_step, 0, *where, "start_step")
            conditions = self._conditions(loop.outer.exit_conditions, *where, "exit_conditions")
        elif loop.enabled or (not (loop.inner or loop.outer) and self._is_enabled(loop, "loop")):
            key = "repeat_from_step" if loop.repeat_from_step else "start_step"
            first = self._position(loop.repeat_from_step or loop.start_step, 0, "loop", key)
            conditions = self._conditions(loop.stop_conditions, "loop", "stop_conditions")
            conditions += self._conditions(loop.exit_conditions, "loop", "exit_conditions")
        else:
            if loop.max_iterations and loop.inner:
                message = "max_iterations counts whole passes. It does not cap the inner loop."
                self._document.warn(message, "loop", "max_iterations")
            return None
        most, delay_ms = loop.max_iterations, loop.delay_between_loops_ms
        return Loop(first, last, self._size, conditions, most, delay_ms)

    def _is_enabled(self, loop: LoopShape | RangeShape, *where: Key) -> bool:
        if loop.enabled is None:
            self._document.warn("This loop is off until it has `enabled: true`.", *where)
        return bool(loop.enabled)

    def _position(self, reference: str, default: int, *where: Key) -> int:
        position = position_of(reference, self._positions) if reference.strip() else default
        if position is None:
            self._document.error(f"'{reference[:100]}' is no step's id or position.", *where)
        return default if position is None else position

    def _conditions(self, written: list[str], *where: Key) -> tuple[str, ...]:
        read = (self._filler.condition(text, *where, n) for n, text in enumerate(written))
        return tuple(filter(None, read))
