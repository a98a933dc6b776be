/* relation_json: relations as `analyze --json` and relations.jsonl give them. */
#pragma once

#include <jansson.h>

#include "proto/relation.h"

/* A new reference to an array. record_start and record_end appear where they are known. */
json_t *relations_to_json(const struct relation *relations, size_t count);
