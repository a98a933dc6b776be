#include <inttypes.h>
#include <stdio.h>

#include "cli/archive.h"

static void report(const struct archive_counts *counts, const char *path)
{
    printf("backed up %" PRIu64 " inputs and %" PRIu64 " crashes to %s\n", counts->inputs, counts->crashes,
           path);
}

static enum exit_status run_backup(const void *settings, const struct arguments *arguments, struct err *err)
{
    return run_archive_command(settings, arguments, archive_backup, report, err);
}

const struct command backup_command = {
    .name = "backup",
    .synopsis = "--state DIR DEST",
    .summary = "Copy a campaign, running or stopped, into a folder that a coordinator can start from.",
    .groups = (const struct option_group[]){{state_options, 0}, {0}},
    .settings_size = sizeof(struct campaign_address),
    .operands = REQUIRED,
    .run = run_backup,
};
