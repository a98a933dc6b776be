/* schema: the tables that drive the encoder and the decoder. A new field is one member and one row. */
#pragma once

#include "proto/wire/message.h"

enum wire_type {
    WIRE_BOOL,
    WIRE_NUMBER, /* uint64_t */
    WIRE_ENUM,
    WIRE_TEXT,    /* const char * */
    WIRE_BYTES,   /* struct bytes */
    WIRE_DIGEST,  /* struct digest */
    WIRE_DIGESTS, /* a list, sent as one bin */
    WIRE_NUMBERS, /* a list of uint64_t */
    WIRE_STRUCT,
    WIRE_STRUCTS, /* a list */
};

/* The layout that every list in a message shares. */
struct wire_list {
    const void *items;
    size_t count;
};

struct wire_field {
    const char *key; /* NULL ends a table */
    enum wire_type type;
    size_t offset;
    uint64_t max; /* the largest value, size or count */
    const struct wire_field *members;
    size_t item_size;
};

struct wire_message {
    const char *name;
    const struct wire_field *fields; /* offsets are from the start of the message's union */
    bool durable;
    /* What is wrong with a message whose fields are each in order, or NULL. May itself be NULL. */
    const char *(*check)(const struct message *message);
};

extern const struct wire_message wire_messages[MESSAGE_TYPE_COUNT];

#define WIRE_BODY_OFFSET offsetof(struct message, hello)
