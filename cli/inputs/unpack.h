/* unpack: a zip of seeds as a folder, which is what afl-fuzz takes. */
#pragma once

#include "common/err.h"

/* Makes `folder` hold the zip's inputs and nothing else. Their names there are never paths. */
bool unpack_zip(const char *path, const char *folder, struct err *err);
