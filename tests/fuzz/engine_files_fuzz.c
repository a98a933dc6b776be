/* What is read of another engine: its output, its symbol table, and a harness's .options file. */
#include <assert.h>
#include <stdlib.h>

#include "cli/run/harness_options.h"
#include "common/memory.h"
#include "worker/engines/engine_log.h"
#include "worker/mutator/libfuzzer/symbol_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must_copy(data, size);
    struct engine_figures figures = {0};
    engine_log_read_figures(text, &figures);
    assert(figures.executions < UINT64_C(1) << 52 && engine_log_verdict(text).size <= size);
    free(text);

    symbol_table_find((struct bytes){data, size}, "f");

    struct ini_file file;
    struct harness_options options;
    struct err err = {0};
    if (ini_file_parse("file", (struct bytes){data, size}, &file, &err)) {
        bool is_read = harness_options_read(&options, "file", &file, &err);
        assert(is_read || err.message[0]);
        harness_options_free(&options);
    }
    ini_file_free(&file);
    return 0;
}
