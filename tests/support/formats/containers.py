"""Walkers for zip archives and 64-bit little-endian ELF files."""

import struct
from typing import NamedTuple

from support.formats.fields import Field
from support.formats.walk import Walk, require

ZIP_STORED = 0
SHT_NULL, SHT_SYMTAB, SHT_RELA, SHT_NOBITS, SHT_DYNSYM = 0, 2, 4, 8, 11
ELF_SECTION_BYTES, ELF_SEGMENT_BYTES, ELF_ENTRY_BYTES = 64, 56, 24


def _zip_names(walk: Walk, where: str, pos: int, start: int) -> int:
    """The name and extra field, whose lengths are at `pos`."""
    extra = walk.length(f"{where} name length", pos, 2, "le", start)
    end = walk.length(f"{where} extra length", pos + 2, 2, "le", extra)
    while extra < end:
        extra = walk.length(f"{where} extra block size", extra + 2, 2, "le", extra + 4, header=extra)
    require(extra == end, "the extra blocks do not fill their field")
    return end


def _zip_content(walk: Walk, where: str, pos: int, start: int) -> None:
    """`pos` is that of the method. Once compressed, the bytes under the size and CRC are not in the file."""
    end = walk.length(f"{where} compressed size", pos + 10, 4, "le", start)
    if walk.number(pos, 2, "le") == ZIP_STORED:
        walk.length(f"{where} size", pos + 14, 4, "le", start)
        walk.note_if_it_holds(Field(pos + 6, 4, "le", start, end, "crc32", name=f"{where} CRC"))


def _zip_member(walk: Walk, central: int) -> int:
    local = walk.offset("local header offset", central + 42, 4, "le")
    require(walk.data.startswith(b"PK\1\2", central) and walk.data.startswith(b"PK\3\4", local), "no header")
    content = _zip_names(walk, "local", local + 26, local + 30)
    _zip_content(walk, "local", local + 8, content)
    _zip_content(walk, "central", central + 10, content)
    comment = _zip_names(walk, "central", central + 28, central + 46)
    return walk.length("member comment length", central + 32, 2, "le", comment)


def walk_zip(walk: Walk) -> None:
    trailer = walk.data.rfind(b"PK\5\6")
    require(trailer >= 0, "no end of central directory")
    walk.length("archive comment length", trailer + 20, 2, "le", trailer + 22)
    pos = walk.offset("directory offset", trailer + 16, 4, "le")
    end = walk.length("directory size", trailer + 12, 4, "le", pos)
    while pos < end:
        pos = _zip_member(walk, pos)
    require(pos == end == trailer, "the members do not fill the directory")


class _Section(NamedTuple):
    header: int
    type: int
    offset: int
    size: int
    link: int
    info: int


def _elf_table(walk: Walk, name: str, offset_pos: int, size_pos: int, row_bytes: int) -> range:
    count = walk.number(size_pos + 2, 2, "le")
    if not count:
        return range(0)
    start = walk.offset(name, offset_pos, 8, "le")
    require(
        walk.number(size_pos, 2, "le") == row_bytes and start + count * row_bytes <= len(walk.data),
        "a bad table",
    )
    walk.optional("row size", size_pos, 2, "le", start)
    return range(start, start + count * row_bytes, row_bytes)


def _elf_references(walk: Walk, section: _Section, sections: list[_Section]) -> None:
    """Symbols and relocations point into other sections."""

    def base(index: int) -> int:
        return sections[index].offset if index < len(sections) else len(walk.data) + 1

    for entry in range(section.offset, section.offset + section.size - ELF_ENTRY_BYTES + 1, ELF_ENTRY_BYTES):
        if section.type == SHT_RELA:
            walk.optional("r_offset", entry, 8, "le", base(section.info))
        elif section.type in (SHT_SYMTAB, SHT_DYNSYM):
            home = base(walk.number(entry + 6, 2, "le"))
            walk.optional("st_name", entry, 4, "le", base(section.link))
            walk.optional("st_value", entry + 8, 8, "le", home)
            walk.optional("st_size", entry + 16, 8, "le", home + walk.number(entry + 8, 8, "le"))


def walk_elf(walk: Walk) -> None:
    """Asks for the offsets and sizes of tables, sections and segments; those inside sections are optional."""
    require(walk.data.startswith(b"\x7fELF\2\1"), "not 64-bit little-endian ELF")
    walk.optional("e_ehsize", 0x34, 2, "le", 0)
    for row in _elf_table(walk, "e_phoff", 0x20, 0x36, ELF_SEGMENT_BYTES):
        walk.length("p_filesz", row + 32, 8, "le", walk.offset("p_offset", row + 8, 8, "le"))
    sections = [
        _Section(row, *struct.unpack_from("<4xI16xQQII", walk.data, row))
        for row in _elf_table(walk, "e_shoff", 0x28, 0x3A, ELF_SECTION_BYTES)
    ]
    names = walk.number(0x3E, 2, "le")
    require(names < len(sections), "no section names")
    for section in sections:
        walk.optional("sh_name", section.header, 4, "le", sections[names].offset)
        if section.type in (SHT_NULL, SHT_NOBITS):  # these take no room in the file
            walk.optional("sh_offset", section.header + 24, 8, "le", 0)
            continue
        walk.length(
            "sh_size", section.header + 32, 8, "le", walk.offset("sh_offset", section.header + 24, 8, "le")
        )
        walk.optional("sh_entsize", section.header + 56, 8, "le", section.offset)
        _elf_references(walk, section, sections)
