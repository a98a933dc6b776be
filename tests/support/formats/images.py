"""Walkers for PNG, JPEG and OpenEXR."""

import struct

from support.formats.fields import Field
from support.formats.walk import Walk, require

JPEG_END, JPEG_SCAN = 0xd9, 0xda
JPEG_BARE_MARKERS = (0x01, *range(0xd0, 0xd9))
EXR_LINES_PER_CHUNK = (1, 1, 1, 16, 32, 16, 32, 32, 32, 256)  # by compression method
EXR_TILED_DEEP_OR_MULTIPART = 0x1a00


def walk_png(walk: Walk) -> None:
    require(walk.data.startswith(b"\x89PNG\r\n\x1a\n"), "no signature")
    pos, chunk = 8, b""
    while chunk != b"IEND":
        chunk = walk.data[pos + 4:pos + 8]
        name = chunk.decode() if chunk.isalpha() else chunk.hex()
        end = walk.length(f"{name} length", pos, 4, "be", pos + 8, header=pos, trailer=4)
        walk.note_if_it_holds(Field(end, 4, "be", pos + 4, end, "crc32", name=f"{name} CRC"))
        pos = end + 4
    require(pos == len(walk.data), "the last chunk does not end the input")


def _after_entropy_coded_data(walk: Walk, pos: int) -> int:
    while walk.number(pos, 1, "be") != 0xff or walk.number(pos + 1, 1, "be") in (0, *JPEG_BARE_MARKERS):
        pos += 1
    return pos


def walk_jpeg(walk: Walk) -> None:
    require(walk.data.startswith(b"\xff\xd8"), "no SOI")
    pos = 2
    while True:
        lead, marker = divmod(walk.number(pos, 2, "be"), 256)
        require(lead == 0xff and marker, "no marker")
        if marker == JPEG_END:
            require(pos + 2 == len(walk.data), "bytes after EOI")
            return
        if marker == 0xff or marker in JPEG_BARE_MARKERS:
            pos += 1 if marker == 0xff else 2
            continue
        end = walk.length(f"segment {marker:02x} length", pos + 2, 2, "be", pos + 2, header=pos)
        require(end >= pos + 4, "a segment is shorter than its length field")
        if marker == JPEG_SCAN:
            walk.optional("scan components", pos + 4, 1, "be", pos + 5, unit=2)
            end = _after_entropy_coded_data(walk, end)
        pos = end


def _exr_chunk_count(attributes: dict[bytes, bytes]) -> int:
    window, compression = attributes.get(b"dataWindow", b""), attributes.get(b"compression", b"")
    require(len(window) == 16 and len(compression) == 1 and compression[0] < len(EXR_LINES_PER_CHUNK),
            "no data window or compression")
    _, top, _, bottom = struct.unpack("<4i", window)
    require(top <= bottom, "an empty data window")
    return int(bottom - top) // EXR_LINES_PER_CHUNK[compression[0]] + 1


def walk_exr(walk: Walk) -> None:
    require(walk.data.startswith(b"v/1\x01"), "no magic number")
    require(not walk.number(4, 4, "le") & EXR_TILED_DEEP_OR_MULTIPART, "not a plain scan-line image")
    pos, attributes = 8, {}
    while walk.number(pos, 1, "le"):
        type_pos = walk.after_text(pos)
        size_pos = walk.after_text(type_pos)
        end = walk.length("attribute size", size_pos, 4, "le", size_pos + 4, header=pos)
        attributes[walk.data[pos:type_pos - 1]] = walk.data[size_pos + 4:end]
        pos = end
    for index in range(_exr_chunk_count(attributes)):
        chunk = walk.offset("chunk offset", pos + 1 + 8 * index, 8, "le")
        walk.length("chunk size", chunk + 4, 4, "le", chunk + 8, header=chunk)
