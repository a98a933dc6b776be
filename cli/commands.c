#include "cli/commands.h"

/* One machine. */
extern const struct command run_command;
extern const struct command doctor_command;
extern const struct command analyze_command;

/* A fleet. */
extern const struct command coordinator_command;
extern const struct command worker_command;
extern const struct command analyzer_command;
extern const struct command keys_command;
extern const struct command build_command;
extern const struct command backup_command;
extern const struct command export_command;
extern const struct command import_command;

/* Looking at a campaign. */
extern const struct command status_command;
extern const struct command coverage_command;
extern const struct command add_command;
extern const struct command crashes_command;
extern const struct command post_process_command;

const struct command *const commands[] = {
    /* One machine. */
    &run_command,
    &doctor_command,
    &analyze_command,

    /* A fleet. */
    &coordinator_command,
    &worker_command,
    &analyzer_command,
    &keys_command,
    &build_command,
    &backup_command,
    &export_command,
    &import_command,

    /* Looking at a campaign. */
    &status_command,
    &crashes_command,
    &coverage_command,
    &add_command,
    &post_process_command,

    NULL,
};
