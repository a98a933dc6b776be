/* tinyexr, on small images. */
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#ifndef __clang_analyzer__ /* the library's own code is not ours to lint */
#define TINYEXR_IMPLEMENTATION
#endif
#include <tinyexr.h>

enum { MAX_ALLOCATION = 4 << 20, MAX_INPUT_BYTES = 1 << 16, MAX_PIXELS_ACROSS = 128 };

/* Zeroed, so that a run does not depend on what earlier ones left on the heap. */
void *operator new(size_t size)
{
    void *block = size > MAX_ALLOCATION ? nullptr : calloc(1, size ? size : 1);
    if (!block)
        throw std::bad_alloc();
    return block;
}

void operator delete(void *block) noexcept
{
    free(block);
}

void operator delete(void *block, size_t) noexcept
{
    free(block);
}

/* This version of the library reads past the end of its input. */
static const uint8_t *followed_by_zeros(const uint8_t *data, size_t size)
{
    static uint8_t padded[1 << 20];
    static size_t used;
    memset(padded, 0, used);
    memcpy(padded, data, size);
    used = size;
    return padded;
}

static bool is_small(const EXRHeader &header)
{
    long width = (long)header.data_window.max_x - header.data_window.min_x;
    long height = (long)header.data_window.max_y - header.data_window.min_y;
    if (width >= MAX_PIXELS_ACROSS || height >= MAX_PIXELS_ACROSS)
        return false;
    return !header.tiled || (header.tile_size_x > 0 && header.tile_size_x <= MAX_PIXELS_ACROSS &&
                             header.tile_size_y > 0 && header.tile_size_y <= MAX_PIXELS_ACROSS);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > MAX_INPUT_BYTES)
        return 0;
    data = followed_by_zeros(data, size);
    EXRVersion version;
    EXRHeader header;
    EXRImage image;
    InitEXRHeader(&header);
    InitEXRImage(&image);
    if (ParseEXRVersionFromMemory(&version, data, size))
        return 0;
    try {
        if (!ParseEXRHeaderFromMemory(&header, &version, data, size, nullptr) && is_small(header) &&
            !LoadEXRImageFromMemory(&image, &header, data, size, nullptr))
            FreeEXRImage(&image);
    } catch (const std::exception &) {
    }
    FreeEXRHeader(&header);
    return 0;
}
