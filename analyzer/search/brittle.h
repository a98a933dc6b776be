/* brittle: some parsers find their place again after a stale length, yet refuse a record whose length is
 * right but unexpected. Rewriting such a field breaks more inputs than it saves, so it is not reported. */
#pragma once

#include "analyzer/search/lab.h"
#include "analyzer/search/shapes.h"

/* Whether growing a finding's span does clearly less harm with its field left stale than rewritten. */
bool brittle_test(struct lab *lab, size_t index);
/* Tests the kinds of record that no resize has proved, and removes the brittle ones from the findings. */
void brittle_remove(struct lab *lab, struct shapes *shapes);
