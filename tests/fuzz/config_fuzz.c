/* The reader of config and key files. */
#include <assert.h>
#include <string.h>

#include "common/ini_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ini_file file;
    struct err err = {0};
    bool ok = ini_file_parse("file", (struct bytes){data, size}, &file, &err);
    assert(ok || (err.message[0] && file.count == 0));
    for (size_t i = 0; i < file.count; i++) {
        assert(!strpbrk(file.entries[i].value, "\r\n"));
        assert(i == 0 || file.entries[i].line > file.entries[i - 1].line);
    }
    ini_file_free(&file);
    return 0;
}
