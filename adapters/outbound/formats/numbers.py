"""Numbers that remember how they were typed, so that the id `1.10` does not become `1.1`."""


class Typed:
    """A number that acts as one where a number is wanted, and keeps its source text otherwise."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Int(Typed, int):
    pass


class _Float(Typed, float):
    pass


def as_typed(number: float, text: str) -> float:
    if str(number) == text:
        return number
    typed = _Int(number) if isinstance(number, int) else _Float(number)
    typed.text = text
    return typed


def plain_number(value: object) -> float:
    """The number alone, as JSON holds it. For use as msgspec's `enc_hook`."""
    if isinstance(value, _Int):
        return int(value)
    if isinstance(value, _Float):
        return float(value)
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
