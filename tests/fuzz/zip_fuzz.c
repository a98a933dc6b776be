/* The reader of zips, and the checks on their names. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/inputs/zip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[64];
    int fd = memfd_create("zip", 0);
    ssize_t written = write(fd, data, size);
    assert(written == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct err err = {0};
    struct zip *zip = zip_open(path, &err);
    assert(zip || err.message[0]);
    for (struct zip_entry entry = {.name = ""}; zip && entry.name;) {
        bool is_read = zip_next(zip, &entry, &err);
        assert(is_read && entry.content.size <= MAX_INPUT_BYTES);
        assert(!entry.name || (entry.name[0] != '/' && !strstr(entry.name, "/../")));
    }
    zip_close(zip);
    close(fd);
    return 0;
}
