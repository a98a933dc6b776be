#include "analyzer/target/diagnosis.h"

void diagnose_start(const struct program *program, bool silent, const atomic_bool *cancel, struct err *err)
{
    (void)cancel;
    err_set(err, "the target %s %s without starting a fork server", program->name,
            silent ? "runs on" : "ends");
    err_add_fix(err, "build it with afl-clang-fast");
}
