#include "common/relation_json.h"

static json_t *relation_to_json(const struct relation *relation)
{
    json_t *object =
        json_pack("{ss si si ss si si si}", "kind", relation_kind_name(relation->kind), "pos",
                  (int)relation->pos, "width", relation->width, "encoding", encoding_name(relation->encoding),
                  "unit", relation->unit, "start", (int)relation->start, "end", (int)relation->end);
    if (relation_has_record(relation)) {
        json_object_set_new(object, "record_start", json_integer(relation->record_start));
        json_object_set_new(object, "record_end", json_integer(relation->record_end));
    }
    return object;
}

json_t *relations_to_json(const struct relation *relations, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, relation_to_json(&relations[i]));
    return array;
}
