"""What the format walkers share: reading numbers, and noting fields."""

from collections.abc import Callable

from support.formats.fields import Field, Span


class Malformed(Exception):
    """The input breaks its format's framing, or uses a part of the format that the walker does not know."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Malformed(what)


class Walk:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.fields: dict[int, Field] = {}

    def number(self, pos: int, width: int, encoding: str) -> int:
        require(0 <= pos <= len(self.data) - width, "a number lies outside the input")
        return int.from_bytes(self.data[pos:pos + width], "big" if encoding == "be" else "little")

    def after_text(self, pos: int) -> int:
        """The position after a NUL-terminated string."""
        end = self.data.find(0, pos)
        require(end >= 0, "a string has no end")
        return end + 1

    def note(self, field: Field) -> None:
        require(field.holds(self.data), f"{field} does not hold")
        self.fields[field.pos] = field

    def note_if_it_holds(self, field: Field) -> None:
        if field.holds(self.data):
            self.note(field)

    def length(self, name: str, pos: int, width: int, encoding: str, start: int,
               header: int | None = None, trailer: int = 0) -> int:
        """Notes a fixed-width length and returns the end of its span. Its record begins at `header`."""
        end = start + self.number(pos, width, encoding)
        record: Span | None = None if header is None else (header, end + trailer)
        self.note(Field(pos, width, encoding, start, end, record=record, name=name))
        return end

    def offset(self, name: str, pos: int, width: int, encoding: str) -> int:
        """Notes an offset from the start of the input. One of zero spans nothing that could be edited."""
        end = self.number(pos, width, encoding)
        self.note(Field(pos, width, encoding, 0, end, name=name, optional=end == 0))
        return end

    def optional(self, name: str, pos: int, width: int, encoding: str, start: int, unit: int = 1) -> None:
        end = start + unit * self.number(pos, width, encoding)
        self.note_if_it_holds(Field(pos, width, encoding, start, end, unit=unit, name=name, optional=True))


Walker = Callable[[Walk], None]
