#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/campaign.h"
#include "cli/command.h"
#include "cli/status/report.h"
#include "coordinator/status/status.h"

struct settings {
    struct campaign_address campaign;
    bool json, follow;
    uint64_t interval_s;
};

static const struct option_spec options[] = {
    {.name = "json",
     .type = OPTION_SWITCH,
     .offset = offsetof(struct settings, json),
     .help = "print one JSON object; with --follow, one a line"},
    {.name = "follow",
     .letter = 'f',
     .type = OPTION_SWITCH,
     .offset = offsetof(struct settings, follow),
     .help = "redraw it until Ctrl-C, also across the coordinator's restarts"},
    {.name = "interval",
     .type = OPTION_NUMBER,
     .offset = offsetof(struct settings, interval_s),
     .argument = "SECONDS",
     .help = "between the redraws of --follow",
     .fallback = "2",
     .min = 1,
     .max = 86400},
    {0},
};

static json_t *read_stopped(const char *folder, const json_t *arguments, struct err *err)
{
    (void)arguments;
    return status_of_stopped(folder, err);
}

static enum exit_status verdict_of(const json_t *status)
{
    return json_array_size(json_object_get(status, "reasons")) == 0 ? EXIT_DONE : EXIT_FAILED;
}

static void print(const struct screen *screen, const json_t *status, bool as_json)
{
    if (!as_json) {
        report_print(screen, status);
        return;
    }
    json_dumpf(status, screen->out, JSON_COMPACT | JSON_REAL_PRECISION(6));
    fputc('\n', screen->out);
}

/* Writes over the last frame, rather than clearing it first, which would flicker. */
static void redraw(const json_t *status)
{
    struct screen screen = screen_of(stdout);
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    char *frame = NULL;
    size_t size;
    screen.out = open_memstream(&frame, &size);
    report_print(&screen, status);
    fclose(screen.out);
    fputs("\033[H\033[?7l", stdout); /* home, and cut long lines */
    const char *line = frame;
    for (unsigned row = 2; *line && row != window.ws_row; row++) {
        size_t line_size = strcspn(line, "\n");
        printf("\033[K%.*s\n", (int)line_size, line);
        line += line_size + 1;
    }
    printf("\033[J%s\033[?7h", *line ? "(the rest does not fit the window)\n" : "");
    free(frame);
}

static volatile sig_atomic_t last_verdict = EXIT_FAILED;

static void leave(int number)
{
    (void)number;
    _exit(last_verdict);
}

/* Takes the first status. Returns only when the output is closed. */
static enum exit_status follow(const struct settings *settings, json_t *status)
{
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    signal(SIGINT, leave);
    signal(SIGTERM, leave);
    struct screen screen = screen_of(stdout);
    const char *terminal = getenv("TERM");
    bool redraws = screen.is_terminal && !settings->json && !(terminal && strcmp(terminal, "dumb") == 0);
    for (;;) {
        sigprocmask(SIG_BLOCK, &stops, &before); /* half a frame would leave the terminal in a bad mode */
        last_verdict = verdict_of(status);
        if (redraws)
            redraw(status);
        else
            print(&screen, status, settings->json);
        if (!redraws && !settings->json)
            putchar('\n');
        json_decref(status);
        if (fflush(stdout) != 0)
            return EXIT_FAILED;
        sigprocmask(SIG_SETMASK, &before, NULL);
        sleep((unsigned)settings->interval_s);
        struct err err = {0};
        status = campaign_ask(&settings->campaign, "status", NULL, read_stopped, &err);
        if (!status)
            status = status_of_unreachable(err.message);
    }
}

static enum exit_status run_status(const void *untyped, const struct arguments *arguments, struct err *err)
{
    (void)arguments;
    const struct settings *settings = untyped;
    if (!campaign_check_address(&settings->campaign, err))
        return EXIT_WRONG_CALL;
    json_t *status = campaign_ask(&settings->campaign, "status", NULL, read_stopped, err);
    if (status && settings->follow)
        return follow(settings, status);
    /* A script gets its keys even from a campaign that is out of reach, or not there yet. */
    if (!status && settings->json)
        status = status_of_unreachable(err->message);
    if (!status)
        return EXIT_FAILED;
    struct screen screen = screen_of(stdout);
    print(&screen, status, settings->json);
    enum exit_status verdict = verdict_of(status);
    json_decref(status);
    return verdict;
}

const struct command status_command = {
    .name = "status",
    .synopsis = "[--json] [--follow] (--state DIR | --connect ENDPOINT --key FILE)",
    .summary = "Show whether a campaign is healthy, and what it has learned and found.",
    .groups = (const struct option_group[]){{campaign_options, offsetof(struct settings, campaign)},
                                            {options, 0},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .run = run_status,
};
