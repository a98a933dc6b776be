#include "coordinator/http/assets.h"

#include <string.h>

#define SCRIPT "text/javascript; charset=utf-8"
#define STYLE "text/css; charset=utf-8"

/* CMake gives the two folders, and rebuilds this file when anything in the first changes. */
#define FOR_EACH_ASSET(DO)                                                                                   \
    DO(index, "/", PAGE_FOLDER "/index.html", "text/html; charset=utf-8")                                    \
    DO(icon, "/icon.svg", PAGE_FOLDER "/icon.svg", "image/svg+xml")                                          \
    DO(style, "/style.css", PAGE_FOLDER "/style.css", STYLE)                                                 \
    DO(main, "/main.js", PAGE_FOLDER "/main.js", SCRIPT)                                                     \
    DO(parts, "/parts.js", PAGE_FOLDER "/parts.js", SCRIPT)                                                  \
    DO(overview, "/overview.js", PAGE_FOLDER "/overview.js", SCRIPT)                                         \
    DO(charts, "/charts.js", PAGE_FOLDER "/charts.js", SCRIPT)                                               \
    DO(crashes, "/crashes.js", PAGE_FOLDER "/crashes.js", SCRIPT)                                            \
    DO(inputs, "/inputs.js", PAGE_FOLDER "/inputs.js", SCRIPT)                                               \
    DO(format, "/format.js", PAGE_FOLDER "/format.js", SCRIPT)                                               \
    DO(patch, "/patch.js", PAGE_FOLDER "/patch.js", SCRIPT)                                                  \
    DO(hex, "/hex.js", PAGE_FOLDER "/hex.js", SCRIPT)                                                        \
    DO(dygraphs, "/dygraph.js", DYGRAPHS_FOLDER "/dygraph.min.js", SCRIPT)                                   \
    DO(dygraphs_style, "/dygraph.css", DYGRAPHS_FOLDER "/dygraph.css", STYLE)

#define EMBED(name, path, file, type)                                                                        \
    __asm__(".pushsection .rodata\nasset_" #name ": .incbin \"" file "\"\n.byte 0\n.popsection");            \
    extern const char asset_##name[] __attribute__((visibility("hidden")));
FOR_EACH_ASSET(EMBED)

#define ROW(name, path, file, type) {path, type, asset_##name},
static const struct {
    const char *path, *type, *text;
} assets[] = {FOR_EACH_ASSET(ROW)};

bool assets_find(const char *path, struct asset *asset)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        if (strcmp(path, assets[i].path) == 0) {
            *asset = (struct asset){assets[i].type, bytes_of_text(assets[i].text)};
            return true;
        }
    }
    return false;
}
