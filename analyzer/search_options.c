#include "analyzer/search_options.h"

static const char *const methods[] = {[SEARCH_DEFAULT] = "default", [SEARCH_PAPER] = "paper", NULL};

const struct option_spec search_options[] = {
    {.name = "search",
     .type = OPTION_CHOICE,
     .offset = offsetof(struct search_settings, method),
     .argument = "METHOD",
     .choices = methods,
     .help = "shiftwork's own search, or the one in the FrameShift paper"},
    {.name = "loss-threshold",
     .type = OPTION_SHARE,
     .offset = offsetof(struct search_settings, loss_threshold),
     .argument = "SHARE",
     .help = "share of an input's own edges that a spoiled field must lose; measured if not given"},
    {.name = "restore-threshold",
     .type = OPTION_SHARE,
     .offset = offsetof(struct search_settings, restore_threshold),
     .argument = "SHARE",
     .help = "share of the lost edges that a resize must win back"},
    {0},
};
