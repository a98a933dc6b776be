/* Ranks the blockers of whatever llvm-cov might export. The data is that JSON, a line break, and every file's
 * source. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cli/coverage/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size);
    size_t json_size = end ? (size_t)(end - data) : 0;
    json_t *exported = json_loadb((const char *)data, json_size, 0, NULL);
    struct mapping mapping = mapping_of(exported);
    for (size_t i = 0; i < mapping.file_count; i++)
        mapping.files[i].source = source_of((struct bytes){data + json_size + 1, size - json_size - 1});
    size_t count;
    struct blocker *blockers = blockers_rank(&mapping, &count);
    for (size_t i = 0; i < count; i++) {
        assert(blockers[i].lines > 0 && (i == 0 || blockers[i].lines <= blockers[i - 1].lines));
        json_t *row = coverage_blocker_json(&mapping, &blockers[i]);
        assert(row);
        json_decref(row);
    }
    free(blockers);
    mapping_free(&mapping);
    json_decref(exported);
    return 0;
}
