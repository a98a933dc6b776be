#include <inttypes.h>
#include <stdio.h>

#include "cli/archive.h"

static void report(const struct archive_counts *counts, const char *path)
{
    printf("exported %" PRIu64 " inputs (%" PRIu64 " with relations), %" PRIu64 " crashes and %" PRIu64
           " hangs to %s\n",
           counts->inputs, counts->with_relations, counts->crashes, counts->hangs, path);
}

static enum exit_status run_export(const void *settings, const struct arguments *arguments, struct err *err)
{
    return run_archive_command(settings, arguments, archive_export, report, err);
}

const struct command export_command = {
    .name = "export",
    .synopsis = "--state DIR DEST",
    .summary = "Write a campaign's corpus, crashes and relations as plain files.",
    .groups = (const struct option_group[]){{state_options, 0}, {0}},
    .settings_size = sizeof(struct campaign_address),
    .operands = REQUIRED,
    .run = run_export,
};
