#include "worker/engines/exchange.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/engines/corpus_folder.h"

static void offer_to_all_but(const struct exchange *exchange, const char *source, struct bytes content)
{
    const char *name;
    for (size_t cursor = 0; (name = watcher_engine_instance(exchange->watcher, &cursor));) {
        char *instance = must_format("%s/%s", exchange->out, name);
        struct err err;
        if (strcmp(name, source) != 0 && !corpus_folder_put(instance, content, &err))
            log_err(LOG_LEVEL_WARNING, &err);
        free(instance);
    }
}

void exchange_offer(const struct exchange *exchange, struct bytes content)
{
    offer_to_all_but(exchange, "", content);
}

static size_t count_with(const struct watcher *watcher, const char *(*next)(const struct watcher *, size_t *))
{
    size_t count = 0;
    for (size_t cursor = 0; next(watcher, &cursor);)
        count++;
    return count;
}

bool exchange_needs_sync_folder(const struct exchange *exchange)
{
    size_t engines = count_with(exchange->watcher, watcher_engine_instance);
    return engines == 0 || count_with(exchange->watcher, watcher_instance) > engines;
}

void exchange_pass_on(const struct exchange *exchange, const struct sighting *sighting, bool is_new)
{
    bool is_engines_own = strncmp(sighting->name, ENGINE_FIND_PREFIX, strlen(ENGINE_FIND_PREFIX)) == 0;
    if (sighting->kind != FOLDER_QUEUE ||
        !(sighting->is_of_engine ? is_engines_own : name_may_have_new_edge(sighting->name)))
        return;
    offer_to_all_but(exchange, sighting->instance, sighting->content);
    struct err err;
    if (sighting->is_of_engine && is_new && exchange_needs_sync_folder(exchange) &&
        sync_folder_has_room(exchange->sync) && !sync_folder_put(exchange->sync, sighting->content, &err))
        log_err(LOG_LEVEL_WARNING, &err);
}

void exchange_notice_engines(struct exchange *exchange)
{
    size_t count = count_with(exchange->watcher, watcher_engine_instance);
    if (count > exchange->engine_count)
        watcher_rewind(exchange->watcher);
    exchange->engine_count = count;
}
