/* libbfd, doing about what `objdump -x -s -T` does. */
#define PACKAGE "harness" /* bfd.h insists on one */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <bfd.h>

enum { MAX_ALLOCATION = 1 << 20 };

struct memory_file {
    const uint8_t *data;
    size_t size;
};

static FILE *nowhere;

static void *open_memory(bfd *object, void *file)
{
    (void)object;
    return file;
}

static file_ptr read_memory(bfd *object, void *stream, void *buffer, file_ptr size, file_ptr at)
{
    (void)object;
    const struct memory_file *file = stream;
    if (at < 0 || size < 0 || (size_t)at >= file->size)
        return 0;
    if ((size_t)size > file->size - at)
        size = (file_ptr)file->size - at;
    memcpy(buffer, file->data + at, size);
    return size;
}

static int close_memory(bfd *object, void *stream)
{
    (void)object, (void)stream;
    return 0;
}

static int stat_memory(bfd *object, void *stream, struct stat *status)
{
    (void)object;
    const struct memory_file *file = stream;
    *status = (struct stat){.st_size = (off_t)file->size};
    return 0;
}

static void ignore_error(const char *format, va_list arguments)
{
    (void)format, (void)arguments;
}

static asymbol **print_symbols(bfd *object, bool dynamic)
{
    long size = dynamic ? bfd_get_dynamic_symtab_upper_bound(object) : bfd_get_symtab_upper_bound(object);
    if (size <= 0 || size > MAX_ALLOCATION)
        return NULL;
    asymbol **symbols = calloc(1, size);
    long count =
        dynamic ? bfd_canonicalize_dynamic_symtab(object, symbols) : bfd_canonicalize_symtab(object, symbols);
    if (count <= 0) {
        free(symbols);
        return NULL;
    }
    for (long i = 0; i < count; i++)
        bfd_print_symbol(object, nowhere, symbols[i], bfd_print_symbol_all);
    return symbols;
}

static void read_section(bfd *object, asection *section, asymbol **symbols)
{
    bfd_byte *contents = NULL;
    if (bfd_section_size(section) < MAX_ALLOCATION &&
        bfd_get_full_section_contents(object, section, &contents))
        free(contents);
    long size = symbols ? bfd_get_reloc_upper_bound(object, section) : 0;
    if (size > 0 && size < MAX_ALLOCATION) {
        arelent **relocations = malloc(size);
        bfd_canonicalize_reloc(object, section, relocations, symbols);
        free(relocations);
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    bfd_init();
    bfd_set_error_handler(ignore_error);
    nowhere = fopen("/dev/null", "w");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_file file = {data, size};
    bfd_set_error(bfd_error_no_error);
    bfd *object =
        bfd_openr_iovec("in", "elf64-x86-64", open_memory, &file, read_memory, close_memory, stat_memory);
    if (!object)
        return 0;
    asymbol **symbols = NULL, **dynamic_symbols = NULL;
    if (bfd_check_format(object, bfd_object)) {
        bfd_print_private_bfd_data(object, nowhere);
        symbols = print_symbols(object, false);
        dynamic_symbols = print_symbols(object, true);
        for (asection *section = object->sections; section; section = section->next)
            read_section(object, section, symbols);
    }
    bfd_close(object);
    free(symbols);
    free(dynamic_symbols);
    return 0;
}
