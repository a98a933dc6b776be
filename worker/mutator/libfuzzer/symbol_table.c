#include "worker/mutator/libfuzzer/symbol_table.h"

#include <link.h>
#include <string.h>

static struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset ? bytes_slice(whole, offset, offset + size)
                                                               : (struct bytes){0};
}

static bool read_item(struct bytes table, uint64_t index, void *item, size_t size)
{
    if (index >= table.size / size)
        return false;
    memcpy(item, table.data + index * size, size);
    return true;
}

static uint64_t find_among(struct bytes symbols, struct bytes names, const char *name)
{
    struct bytes wanted = {(const uint8_t *)name, strlen(name) + 1};
    ElfW(Sym) symbol;
    for (size_t i = 0; read_item(symbols, i, &symbol, sizeof symbol); i++)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            bytes_equal(part_of(names, symbol.st_name, wanted.size), wanted))
            return symbol.st_value;
    return 0;
}

uint64_t symbol_table_find(struct bytes image, const char *name)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) table, names;
    if (!read_item(image, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    struct bytes sections = part_of(image, header.e_shoff, header.e_shnum * sizeof table);
    uint64_t address = 0;
    for (size_t i = 0; !address && read_item(sections, i, &table, sizeof table); i++)
        if ((table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) &&
            read_item(sections, table.sh_link, &names, sizeof names))
            address = find_among(part_of(image, table.sh_offset, table.sh_size),
                                 part_of(image, names.sh_offset, names.sh_size), name);
    return address;
}
