"""A field as a function of a span. This model shares no code with the product's."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

Span = tuple[int, int]


@dataclass(frozen=True)
class Field:
    pos: int
    width: int
    encoding: str
    start: int
    end: int
    kind: str = "length"
    unit: int = 1
    record: Span | None = None
    name: str = ""
    # A true field that no search is asked to find. Reporting it counts neither for nor against.
    optional: bool = False

    @staticmethod
    def from_json(relation: dict[str, Any]) -> "Field":
        record = (relation["record_start"], relation["record_end"]) if relation.get("record_end") else None
        keys = ("pos", "width", "encoding", "start", "end", "kind", "unit")
        return Field(**{key: relation[key] for key in keys}, record=record)

    def __str__(self) -> str:
        unit = f" x{self.unit}" if self.unit > 1 else ""
        return (
            f"{self.name or self.kind} at {self.pos:#x} {self.encoding}/{self.width}{unit} "
            f"[{self.start:#x}, {self.end:#x})"
        )

    @property
    def low_byte(self) -> int:
        """Where the least significant digit is."""
        return self.pos if self.encoding in ("le", "leb128") else self.pos + self.width - 1

    def moved(self, by: int) -> "Field":
        record = self.record and (self.record[0] + by, self.record[1] + by)
        return replace(self, pos=self.pos + by, start=self.start + by, end=self.end + by, record=record)

    def right_value(self, data: bytes | bytearray) -> int:
        if self.kind == "crc32":
            return zlib.crc32(data[self.start : self.end])
        return (self.end - self.start) // self.unit

    def holds(self, data: bytes) -> bool:
        if not 0 <= self.start <= self.end <= len(data) or (self.end - self.start) % self.unit:
            return False
        return data[self.pos : self.pos + self.width] == encode(
            self.right_value(data), self.encoding, self.width
        )


def encode(value: int, encoding: str, width: int = 1) -> bytes:
    """At least `width` bytes, and more if the value needs them."""
    if encoding == "decimal":
        return b"%0*d" % (width, value)
    if encoding == "leb128":
        count = max(width, -(-value.bit_length() // 7))
        return bytes(value >> 7 * i & 0x7F | (0x80 if i < count - 1 else 0) for i in range(count))
    needed = -(-value.bit_length() // 8)
    if encoding != "der":
        return value.to_bytes(max(width, needed), "big" if encoding == "be" else "little")
    if value < 0x80 and width == 1:
        return bytes([value])
    count = max(width - 1, needed)
    return bytes([0x80 | count]) + value.to_bytes(count, "big")


@dataclass(frozen=True)
class Sample:
    """An input and its true fields."""

    name: str
    data: bytes
    fields: list[Field]
