/* assets: the files of page/, and the chart library, built into the executable. */
#pragma once

#include "proto/bytes.h"

struct asset {
    const char *type;
    struct bytes content;
};

bool assets_find(const char *path, struct asset *asset);
