#include "analyzer/crash/libdw.h"

/* NOLINTBEGIN(misc-unused-parameters): libdw fixes the signature */
#pragma GCC diagnostic ignored "-Wunused-parameter"
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                        const char *link, GElf_Word crc, char **found)
{
    return -1;
}
/* NOLINTEND(misc-unused-parameters) */

const Dwfl_Callbacks libdw_callbacks = {.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = find_nothing};
