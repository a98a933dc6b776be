/* key_file: CURVE keys, and the one file that lets a node join a campaign. */
#pragma once

#include "common/err.h"
#include "proto/digest.h"

/* A key has a digest's size, and is written in hex like one. */
struct node_key {
    char name[128];
    struct digest coordinator_key, secret_key;
};

struct digest key_make_secret(void);
struct digest key_public_of(const struct digest *secret);

bool key_file_read(const char *path, struct node_key *key, struct err *err);
/* The caller frees it. */
char *key_file_text(const struct node_key *key);
