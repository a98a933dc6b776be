/* program: the description of a target, joined with what its executable and this host say about how to run
 * it.
 */
#pragma once

#include <sys/stat.h>

#include "analyzer/target/shield.h"
#include "common/target/description.h"

/* One argument of the target. If `tail` is not NULL, the input's path goes between the two. */
struct argument {
    char *head, *tail;
};

/* How a target that opens afl-fuzz's -f FILE by itself gets a copy that nobody else writes to. */
enum fixed_file {
    FIXED_FILE_NONE,       /* there is no -f, or an argument names FILE and can name another path */
    FIXED_FILE_IN_VIEW,    /* see file_view.h */
    FIXED_FILE_IN_WORKDIR, /* FILE is relative, and the target runs in a scratch folder */
    FIXED_FILE_SHARED,     /* it gets none */
};

/* Read-only once loaded, so threads may share it. */
struct program {
    struct target_description target;
    char *name;                 /* as typed, for messages */
    char *path;                 /* absolute */
    struct argument *arguments; /* files in them are named absolutely */
    size_t argument_count;
    char *workdir;               /* NULL: a scratch folder */
    const struct shield *shield; /* borrowed, and set by the caller: or NULL */
    unsigned afl_version;        /* the description's, or else that of the runtime in the executable */

    bool takes_file;  /* by an argument, or by -f */
    char *input_name; /* the path of that file inside a scratch folder */
    enum fixed_file fixed_file;
    char *fixed_path; /* absolute; NULL with FIXED_FILE_NONE */

    bool instrumented; /* the file itself holds AFL++'s runtime; a script or a wrapper does not */
    bool persistent, deferred;
    bool libfuzzer_style;    /* a driver calls it: by itself it reads only files named as arguments */
    bool driver_skips_files; /* AFL++'s does, if the first argument begins with a dash */
    bool has_asan, has_lsan, has_msan, has_ubsan;
    bool sanitized;          /* any of those */
    bool has_ubsan_traps;    /* UBSan's checks without its runtime; looked for only in a sanitizer build */
    bool is_sanitizer_build; /* it only runs the inputs of another build */
    bool logs_comparisons;   /* the same, and it is a CmpLog build */
    struct stat file;        /* as it was when loaded */
};

/* `words` are as for target_describe(). Call program_free() whatever the result. */
bool program_load(struct program *program, char *const *words, const struct target_settings *settings,
                  struct err *err);
/* The same, with the executable at `path` in the target's place. */
bool program_load_sanitizer_build(struct program *program, const char *path, char *const *words,
                                  const struct target_settings *settings, struct err *err);
/* The same, for a CmpLog build. */
bool program_load_cmplog_build(struct program *program, const char *path, char *const *words,
                               const struct target_settings *settings, struct err *err);
void program_free(struct program *program);
/* False, with the reason, if it would read what afl-fuzz has written and not what we give it. */
bool program_reads_our_input(const struct program *program, struct err *err);
/* False, with the reason, once the executable has been removed or built again. */
bool program_is_unchanged(const struct program *program, struct err *err);
/* Whether a run that ended with this wait status counts as a crash, as it would for afl-fuzz. */
bool program_has_crashed(const struct program *program, int status);
/* A set of enum sanitizer, never empty. */
unsigned program_sanitizers(const struct program *program);
/* Whether afl-fuzz saves inputs as they were before a post_process. */
bool program_keeps_originals(const struct program *program);
/* `word`, made absolute if it names a file in afl-fuzz's folder. The caller frees it. */
char *program_anchor(const struct program *program, const char *word);
