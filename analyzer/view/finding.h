/* finding: one input's analysis, written out for people or as JSON. */
#pragma once

#include "analyzer/view/screen.h"
#include "proto/result.h"

struct finding {
    const char *name;
    const char *relative; /* the name of the input that the search started from, or NULL */
    struct bytes input;
    const struct result *result;
};

void finding_print_json(const struct finding *finding, FILE *out);
/* One line: the name, what was found and what it cost. */
void finding_print_summary(const struct finding *finding, const struct screen *screen);
/* A row per relation. */
void finding_print_table(const struct finding *finding, const struct screen *screen);
/* The bytes, with each field and its span in the colour of its row of the table. */
void finding_print_hex(const struct finding *finding, const struct screen *screen);
