/* report: the status document, for people. */
#pragma once

#include <jansson.h>

#include "analyzer/view/screen.h"

void report_print(const struct screen *screen, const json_t *status);
/* Its last part: a row for each host, instance and analyzer. */
void report_print_fleet(const struct screen *screen, const json_t *status);
