/* llvm: runs the LLVM tools that belong to a coverage build. */
#pragma once

#include <jansson.h>

#include "common/options.h"
#include "common/words.h"

struct llvm_settings {
    const char *folder;           /* of the tools; NULL: look in PATH */
    struct option_list libraries; /* instrumented files that the build loads or starts */
    const char *moved_sources;    /* "FROM,TO", or NULL */
};

struct llvm {
    const struct llvm_settings *settings;
    const char *build, *scratch;
    unsigned version; /* of the clang that made the build; 0 if it does not say */
    char *profdata, *cov, *demangler;
};

/* Borrows its arguments. Fails, saying how to make one, unless there is a coverage build. Call llvm_close()
 * whatever the result. */
bool llvm_open(struct llvm *llvm, const struct llvm_settings *settings, const char *build,
               const char *scratch, struct err *err);
void llvm_close(struct llvm *llvm);

/* Makes the sum of these raw profiles, or folders of them, the one that the calls below look at. */
bool llvm_merge(const struct llvm *llvm, const struct words *profiles, struct err *err);
/* What `llvm-cov export` gives: "files", "totals" and "functions". With `sources`, it has only those files,
 * and no functions. NULL on failure. */
json_t *llvm_export(const struct llvm *llvm, const struct words *sources, struct err *err);
bool llvm_write_html(const struct llvm *llvm, const char *folder, struct err *err);
/* Replaces each name of C++ or Rust by the one in the source. */
bool llvm_demangle(const struct llvm *llvm, struct words *names, struct err *err);
