"""Which true fields a target takes any notice of."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from support.afl import Afl
from support.coverage import edges_of
from support.formats.fields import Field, Sample


def _spoiled(data: bytes, field: Field) -> list[bytes]:
    changes = (
        (field.low_byte, 0x01),
        (field.low_byte, 0x20),
        (field.pos, 0x40),
        (field.pos + field.width - 1, 0x40),
    )
    return [data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :] for at, bits in changes]


def excuse_unnoticed(
    afl: Afl,
    program: Path,
    samples: list[Sample],
    excusable: Callable[[Field], bool] = lambda field: not field.optional,
) -> list[Sample]:
    """Makes each excusable field optional if spoiling it changes no edge."""
    probes = [
        probe
        for sample in samples
        for field in sample.fields
        if excusable(field)
        for probe in _spoiled(sample.data, field)
    ]
    edges = edges_of(afl, program, [sample.data for sample in samples] + probes)

    def judged(data: bytes, field: Field) -> Field:
        unnoticed = excusable(field) and all(edges[probe] == edges[data] for probe in _spoiled(data, field))
        return replace(field, optional=field.optional or unnoticed)

    return [
        replace(sample, fields=[judged(sample.data, field) for field in sample.fields]) for sample in samples
    ]


def excuse_unchecked_checksums(afl: Afl, program: Path, samples: list[Sample]) -> list[Sample]:
    return excuse_unnoticed(afl, program, samples, lambda field: field.kind == "crc32")
