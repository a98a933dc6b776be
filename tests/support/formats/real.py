"""The true fields of the real targets' inputs, by each format's specification."""

from collections.abc import Iterable
from pathlib import Path

from support.formats import containers, images, serializations
from support.formats.fields import Field, Sample
from support.formats.walk import Malformed, Walk, Walker

WALKERS: dict[str, Walker] = {
    "png": images.walk_png,
    "jpeg": images.walk_jpeg,
    "x509": serializations.walk_der,
    "zip": containers.walk_zip,
    "elf": containers.walk_elf,
    "exr": images.walk_exr,
    "protobuf": serializations.walk_vector_tile,
    "bson": serializations.walk_bson,
    "cbor": serializations.walk_cbor,
}


def true_fields(target_name: str, data: bytes) -> list[Field] | None:
    """None unless the framing is right from end to end: only then is every other field known to be false."""
    walk = Walk(data)
    try:
        WALKERS[target_name](walk)
    except (Malformed, RecursionError):
        return None
    return [walk.fields[pos] for pos in sorted(walk.fields)]


def walkable_samples(target_name: str, paths: Iterable[Path]) -> list[Sample]:
    contents = {path.name: path.read_bytes() for path in paths}
    return [Sample(name, data, fields) for name, data in contents.items()
            if (fields := true_fields(target_name, data)) is not None]
