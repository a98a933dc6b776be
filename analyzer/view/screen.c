#include "analyzer/view/screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "proto/bytes.h"

struct screen screen_of(FILE *out)
{
    struct screen screen = {.out = out, .columns = 80, .is_terminal = isatty(fileno(out))};
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    screen.has_colour =
        screen.is_terminal && !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb"));
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col)
        screen.columns = size.ws_col;
    return screen;
}

const char *screen_style(const struct screen *screen, const char *code)
{
    return screen->has_colour ? code : "";
}

void screen_paint(const struct screen *screen, size_t index, bool as_field)
{
    /* Middle tones, which can be read on dark and on light, with neighbours far apart. */
    static const uint8_t colours[] = {39, 208, 71, 170, 178, 37, 203, 105, 142};
    if (screen->has_colour)
        fprintf(screen->out, as_field ? "\033[38;5;16;48;5;%dm" : "\033[38;5;%dm",
                colours[index % COUNT_OF(colours)]);
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
