"""Inputs for tests/targets/magic_records.c."""

import struct
import zlib


def record(tag: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + tag + content + struct.pack(">I", zlib.crc32(tag + content))


def records(data: bytes) -> list[tuple[bytes, bytes]]:
    """The tag and the content of each, up to the first whose length or checksum is wrong."""
    found = []
    while data:
        end = 8 + int.from_bytes(data[:4], "big")
        if not data.startswith(record(data[4:8], data[8:end])):
            break
        found.append((data[4:8], data[8:end]))
        data = data[end + 4:]
    return found


SEED = record(b"HEAD", b"version one") + record(b"TEXT", bytes(50)) + record(b"TEXT", b"the last words")
