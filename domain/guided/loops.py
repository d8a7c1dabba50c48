"""Detecting that a run repeats itself, in constant space."""

from msgspec import Struct

MAX_CYCLE_LENGTH = 4
ROUNDS = 3


class Loops(Struct, frozen=True):
    last: tuple[str, ...] = ()
    """The latest steps, newest first."""

    echoes: tuple[int, ...] = (0,) * MAX_CYCLE_LENGTH
    """For each length of cycle, how many steps in a row have equalled the one that far back."""

    def after(self, step: str) -> "Loops":
        echoes = [
            count + 1 if self.last[back : back + 1] == (step,) else 0
            for back, count in enumerate(self.echoes)
        ]
        return Loops((step, *self.last[: MAX_CYCLE_LENGTH - 1]), tuple(echoes))

    @property
    def warning(self) -> str | None:
        for length, count in enumerate(self.echoes, 1):
            if (rounds := count // length + 1) >= ROUNDS:
                cycle = ", ".join(reversed(self.last[:length]))
                what = f"done [{cycle}]" if length == 1 else f"gone round the cycle [{cycle}]"
                return (
                    f"You have {what} {rounds} times in a row. "
                    "If that is not making progress, try something else."
                )
        return None
