/* search_options: the flags that fill a struct search_settings. */
#pragma once

#include "analyzer/search/search.h"
#include "common/options.h"

extern const struct option_spec search_options[];
