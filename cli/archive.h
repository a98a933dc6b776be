/* archive: what `backup`, `export` and `import` share: each takes a campaign and one other folder. */
#pragma once

#include "cli/campaign.h"
#include "cli/command.h"
#include "coordinator/archive/archive.h"

typedef bool archive_action(const char *folder, const char *other, struct archive_counts *counts,
                            struct err *err);
typedef void archive_report(const struct archive_counts *counts, const char *other);

enum exit_status run_archive_command(const struct campaign_address *campaign,
                                     const struct arguments *arguments, archive_action *action,
                                     archive_report *report, struct err *err);
