#include <inttypes.h>
#include <stdio.h>

#include "cli/archive.h"

struct settings {
    struct campaign_address campaign;
    bool minimizes;
};

static const struct option_spec options[] = {
    {.name = "minimize",
     .type = OPTION_SWITCH,
     .offset = offsetof(struct settings, minimizes),
     .help = "write only a small corpus that keeps every edge, and no crashes"},
    {0},
};

static void report_minimized(const struct archive_counts *counts, const char *path)
{
    printf("exported %" PRIu64 " of %" PRIu64 " inputs, which reach %" PRIu64 " edges, to %s/corpus\n",
           counts->inputs, counts->all_inputs, counts->edges, path);
}

static void report(const struct archive_counts *counts, const char *path)
{
    printf("exported %" PRIu64 " inputs (%" PRIu64 " with relations), %" PRIu64 " crashes and %" PRIu64
           " hangs to %s\n",
           counts->inputs, counts->with_relations, counts->crashes, counts->hangs, path);
}

static enum exit_status run_export(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct settings *settings = untyped;
    if (settings->minimizes)
        return run_archive_command(&settings->campaign, arguments, archive_export_minimized, report_minimized,
                                   err);
    return run_archive_command(&settings->campaign, arguments, archive_export, report, err);
}

const struct command export_command = {
    .name = "export",
    .synopsis = "[--minimize] --state DIR DEST",
    .summary = "Write a campaign's corpus, crashes and relations as plain files.",
    .groups = (const struct option_group[]){{state_options, offsetof(struct settings, campaign)},
                                            {options, 0},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .operands = REQUIRED,
    .run = run_export,
};
