/* metrics: the status document in Prometheus's text format. */
#pragma once

#include <jansson.h>

/* The caller frees it. */
char *metrics_of_status(const json_t *status);
