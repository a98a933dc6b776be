/* option_value: turns an option's text into its member's value. */
#pragma once

#include "common/options.h"

/* Text is borrowed. A list is appended to, and the caller frees its `items`. The caller names the option in
 * *err. */
bool option_value_store(const struct option_spec *spec, const char *text, void *member, struct err *err);
/* "a, b or c". The caller frees it. */
char *option_value_choices(const struct option_spec *spec);
