/* minizip, used as `unzip -t` would: it stops at the first bad member, and checks each CRC-32. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <unzip.h>

enum { MAX_MEMBERS = 32, MAX_READS = 4, TEXT_BYTES = 256, IGNORE_CASE = 2 };

struct memory_file {
    const uint8_t *data;
    uint64_t size, position;
};

static voidpf open_memory(voidpf opaque, const void *name, int mode)
{
    (void)name, (void)mode;
    struct memory_file *file = opaque;
    file->position = 0;
    return file;
}

static uLong read_memory(voidpf opaque, voidpf stream, void *buffer, uLong size)
{
    (void)opaque;
    struct memory_file *file = stream;
    if (size > file->size - file->position)
        size = file->size - file->position;
    memcpy(buffer, file->data + file->position, size);
    file->position += size;
    return size;
}

static ZPOS64_T tell_memory(voidpf opaque, voidpf stream)
{
    (void)opaque;
    const struct memory_file *file = stream;
    return file->position;
}

static long seek_memory(voidpf opaque, voidpf stream, ZPOS64_T at, int origin)
{
    (void)opaque;
    struct memory_file *file = stream;
    at += origin == ZLIB_FILEFUNC_SEEK_CUR   ? file->position
          : origin == ZLIB_FILEFUNC_SEEK_END ? file->size
                                             : 0;
    if (at > file->size)
        return -1;
    file->position = at;
    return 0;
}

static int succeed(voidpf opaque, voidpf stream)
{
    (void)opaque, (void)stream;
    return 0;
}

static bool test_member(unzFile archive)
{
    static char name[TEXT_BYTES], extra[TEXT_BYTES], comment[TEXT_BYTES], content[16384];
    unz_file_info64 info;
    if (unzGetCurrentFileInfo64(archive, &info, name, sizeof name - 1, extra, sizeof extra, comment,
                                sizeof comment - 1) ||
        unzOpenCurrentFile(archive))
        return false;
    unzGetLocalExtrafield(archive, extra, sizeof extra);
    int size = 1;
    for (int reads = 0; size > 0 && reads < MAX_READS; reads++)
        size = unzReadCurrentFile(archive, content, sizeof content);
    return unzCloseCurrentFile(archive) == UNZ_OK && size >= 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_file file = {data, size, 0};
    zlib_filefunc64_def io = {open_memory, read_memory, NULL,    tell_memory,
                              seek_memory, succeed,     succeed, &file};
    unzFile archive = unzOpen2_64("", &io);
    if (!archive)
        return 0;
    static char comment[TEXT_BYTES];
    unzGetGlobalComment(archive, comment, sizeof comment);
    int status = unzGoToFirstFile(archive);
    for (int i = 0; status == UNZ_OK && i < MAX_MEMBERS && test_member(archive); i++)
        status = unzGoToNextFile(archive);
    unzLocateFile(archive, "b.txt", IGNORE_CASE);
    unzClose(archive);
    return 0;
}
