"""Compares reported fields with true ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from support.formats.fields import Field, Sample


@dataclass
class Score:
    """A field is found when its kind, its least significant byte, its unit and its span are all right.

    One with a wrong span is both missed and false. One in another spelling of the same value, such as the low
    half of a wider number, is found but not exact.
    """

    asked: int = 0
    found: int = 0
    exact: int = 0
    false: int = 0
    records_asked: int = 0  # found fields whose record the format defines
    records_found: int = 0
    remarks: list[str] = field(default_factory=list)

    @property
    def recall(self) -> float:
        return self.found / self.asked if self.asked else 1

    @property
    def precision(self) -> float:
        return self.found / (self.found + self.false) if self.found or self.false else 1

    def add(self, sample: Sample, reported: Iterable[Field]) -> None:
        unmatched = {(true.kind, true.low_byte): true for true in sample.fields}
        self.asked += sum(not true.optional for true in sample.fields)
        for claim in reported:
            if remark := self._judge(claim, unmatched.pop((claim.kind, claim.low_byte), None)):
                self.remarks.append(f"{sample.name}: {remark}")
        self.remarks += [f"{sample.name}: missed {true}" for true in unmatched.values() if not true.optional]

    def _judge(self, claim: Field, true: Field | None) -> str:
        if not true or (claim.start, claim.end, claim.unit) != (true.start, true.end, true.unit):
            self.false += 1
            return f"wrong span {claim}, not {true}" if true else f"false {claim}"
        if true.optional:
            return ""
        # One byte reads the same in either order.
        exact = claim.width == true.width and (
            claim.encoding == true.encoding
            or true.width == 1
            and {claim.encoding, true.encoding} == {"be", "le"}
        )
        self.found += 1
        self.exact += exact
        self.records_asked += true.record is not None
        self.records_found += true.record is not None and claim.record == true.record
        if not exact:
            return f"inexact {claim}, not {true}"
        if true.record and claim.record != true.record:
            return f"wrong record {claim.record} for {true}, not {true.record}"
        return ""
