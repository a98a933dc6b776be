#include "common/link/key_file.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/ini_file.h"
#include "common/memory.h"
#include "common/spelling.h"

static const char *const known_keys[] = {"name", "coordinator-key", "secret-key"};

struct digest key_make_secret(void)
{
    struct digest secret;
    randombytes_buf(secret.bytes, sizeof secret.bytes);
    return secret;
}

struct digest key_public_of(const struct digest *secret)
{
    struct digest public;
    crypto_scalarmult_base(public.bytes, secret->bytes);
    return public;
}

static bool take_entry(const char *path, const struct ini_entry *entry, struct node_key *key, struct err *err)
{
    if (strcmp(entry->key, "name") == 0) {
        snprintf(key->name, sizeof key->name, "%s", entry->value);
        return true;
    }
    bool is_secret = strcmp(entry->key, "secret-key") == 0;
    if (!is_secret && strcmp(entry->key, "coordinator-key") != 0) {
        struct spelling spelling = {.typed = entry->key};
        for (size_t i = 0; i < COUNT_OF(known_keys); i++)
            spelling_offer(&spelling, known_keys[i]);
        err_set(err, "%s:%u: unknown key \"%.24s\"", path, entry->line, entry->key);
        return err_fix(err, "did you mean \"%s\"?", spelling.nearest);
    }
    if (!digest_parse(entry->value, is_secret ? &key->secret_key : &key->coordinator_key))
        return err_set(err, "%s:%u: %s is not 64 hex digits", path, entry->line, entry->key);
    return true;
}

bool key_file_read(const char *path, struct node_key *key, struct err *err)
{
    *key = (struct node_key){0};
    struct ini_file file;
    bool ok = ini_file_read(path, &file, err);
    for (size_t i = 0; ok && i < file.count; i++)
        ok = take_entry(path, &file.entries[i], key, err);
    ini_file_free(&file);
    if (ok && sodium_is_zero(key->secret_key.bytes, DIGEST_BYTES))
        ok = err_set(err, "%s has no secret-key", path);
    if (ok && sodium_is_zero(key->coordinator_key.bytes, DIGEST_BYTES))
        ok = err_set(err, "%s has no coordinator-key", path);
    if (!ok && !*err->fix)
        err_add_fix(err, "give the file that `shiftwork keys add NAME --state DIR` printed");
    return ok;
}

char *key_file_text(const struct node_key *key)
{
    return must_format("# A shiftwork key. Whoever has this file can join the campaign: keep it secret.\n"
                       "name = %s\ncoordinator-key = %s\nsecret-key = %s\n",
                       key->name, digest_hex(&key->coordinator_key).text, digest_hex(&key->secret_key).text);
}
