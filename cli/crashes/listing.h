/* listing: groups of crashes, for people. */
#pragma once

#include <jansson.h>

#include "analyzer/view/screen.h"

/* `crashes` is what `shiftwork crashes --json` prints. */
void listing_print(const struct screen *screen, const json_t *crashes, bool with_reports);
