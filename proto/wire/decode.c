#include <msgpack.h>
#include <stdio.h>
#include <string.h>

#include "proto/wire/codec.h"
#include "proto/wire/schema.h"
#include "proto/wire/shape.h"

enum { ZONE_CHUNK_BYTES = 8192 };

static bool refuse(struct decoder *decoder, const char *subject, const char *problem)
{
    snprintf(decoder->problem, sizeof decoder->problem, "%s: %s", subject, problem);
    return false;
}

static bool is_text(const msgpack_object *object, const char *text)
{
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, object->via.str.size) == 0;
}

static bool expect(struct decoder *decoder, const struct wire_field *field, bool right_type, uint64_t size)
{
    if (!right_type)
        return refuse(decoder, field->key, "wrong type");
    return size <= field->max || refuse(decoder, field->key, "too large");
}

/* msgpack_zone_malloc() aligns only to an int. */
static void *zone_alloc(struct decoder *decoder, size_t size)
{
    const size_t alignment = _Alignof(max_align_t);
    uint8_t *memory = msgpack_zone_malloc(decoder->zone, size + alignment);
    if (!memory) {
        refuse(decoder, "message", "out of memory");
        return NULL;
    }
    return memset(memory + (alignment - (uintptr_t)memory % alignment) % alignment, 0, size);
}

static bool read_text(struct decoder *decoder, const struct wire_field *field, const msgpack_object *object,
                      const char **text)
{
    if (!expect(decoder, field, object->type == MSGPACK_OBJECT_STR, object->via.str.size))
        return false;
    size_t size = object->via.str.size;
    if (size == 0)
        return true;
    if (memchr(object->via.str.ptr, 0, size))
        return refuse(decoder, field->key, "holds a NUL");
    char *copy = zone_alloc(decoder, size + 1);
    if (copy)
        *text = memcpy(copy, object->via.str.ptr, size);
    return copy != NULL;
}

static bool read_digests(struct decoder *decoder, const struct wire_field *field,
                         const msgpack_object *object, void *member)
{
    if (!expect(decoder, field, object->type == MSGPACK_OBJECT_BIN, object->via.bin.size / DIGEST_BYTES))
        return false;
    struct wire_list list = {object->via.bin.ptr, object->via.bin.size / DIGEST_BYTES};
    if (object->via.bin.size % DIGEST_BYTES || (field->type == WIRE_DIGEST && list.count != 1))
        return refuse(decoder, field->key, "a digest is 32 bytes");
    if (field->type == WIRE_DIGEST)
        memcpy(member, list.items, DIGEST_BYTES);
    else
        memcpy(member, &list, sizeof list);
    return true;
}

static bool read_struct(struct decoder *decoder, const char *name, const struct wire_field *fields,
                        const msgpack_object *object, uint8_t *base);

static bool read_list(struct decoder *decoder, const struct wire_field *field, const msgpack_object *object,
                      void *member)
{
    if (!expect(decoder, field, object->type == MSGPACK_OBJECT_ARRAY, object->via.array.size))
        return false;
    size_t count = object->via.array.size;
    size_t item_size = field->type == WIRE_NUMBERS ? sizeof(uint64_t) : field->item_size;
    uint8_t *items = zone_alloc(decoder, count * item_size);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++) {
        const msgpack_object *item = &object->via.array.ptr[i];
        if (field->type == WIRE_STRUCTS) {
            if (!read_struct(decoder, field->key, field->members, item, items + i * item_size))
                return false;
        } else if (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
            memcpy(items + i * item_size, &item->via.u64, item_size);
        } else {
            return refuse(decoder, field->key, "wrong type");
        }
    }
    memcpy(member, &(struct wire_list){items, count}, sizeof(struct wire_list));
    return true;
}

static bool read_member(struct decoder *decoder, const struct wire_field *field, const msgpack_object *object,
                        void *member)
{
    switch (field->type) {
    case WIRE_BOOL:
        if (!expect(decoder, field, object->type == MSGPACK_OBJECT_BOOLEAN, 0))
            return false;
        *(bool *)member = object->via.boolean;
        return true;
    case WIRE_NUMBER:
    case WIRE_ENUM:
        if (!expect(decoder, field, object->type == MSGPACK_OBJECT_POSITIVE_INTEGER, object->via.u64))
            return false;
        if (field->type == WIRE_ENUM)
            *(unsigned *)member = (unsigned)object->via.u64;
        else
            *(uint64_t *)member = object->via.u64;
        return true;
    case WIRE_BYTES:
        if (!expect(decoder, field, object->type == MSGPACK_OBJECT_BIN, object->via.bin.size))
            return false;
        *(struct bytes *)member = (struct bytes){(const uint8_t *)object->via.bin.ptr, object->via.bin.size};
        return true;
    case WIRE_TEXT:
        return read_text(decoder, field, object, member);
    case WIRE_DIGEST:
    case WIRE_DIGESTS:
        return read_digests(decoder, field, object, member);
    case WIRE_STRUCT:
        return read_struct(decoder, field->key, field->members, object, member);
    case WIRE_NUMBERS:
    case WIRE_STRUCTS:
        return read_list(decoder, field, object, member);
    }
    return false;
}

static void set_empty_texts(const struct wire_field *fields, uint8_t *base)
{
    for (const struct wire_field *field = fields; field->key; field++) {
        if (field->type == WIRE_TEXT)
            *(const char **)(base + field->offset) = "";
        else if (field->type == WIRE_STRUCT)
            set_empty_texts(field->members, base + field->offset);
    }
}

static bool read_struct(struct decoder *decoder, const char *name, const struct wire_field *fields,
                        const msgpack_object *object, uint8_t *base)
{
    if (object->type != MSGPACK_OBJECT_MAP)
        return refuse(decoder, name, "not a map");
    set_empty_texts(fields, base);
    uint64_t seen = 0;
    for (size_t i = 0; i < object->via.map.size; i++) {
        const msgpack_object_kv *pair = &object->via.map.ptr[i];
        if (pair->key.type != MSGPACK_OBJECT_STR)
            return refuse(decoder, name, "a key is not a string");
        const struct wire_field *field = fields;
        while (field->key && !is_text(&pair->key, field->key))
            field++;
        if (!field->key)
            continue;
        uint64_t bit = (uint64_t)1 << (field - fields);
        if (seen & bit)
            return refuse(decoder, field->key, "given twice");
        seen |= bit;
        if (!read_member(decoder, field, &pair->val, base + field->offset))
            return false;
    }
    return true;
}

static bool unpack(struct decoder *decoder, struct bytes frame, msgpack_object *root)
{
    const char *problem = frame.size > MAX_MESSAGE_BYTES ? "it is too large" : shape_problem(frame);
    if (problem)
        return refuse(decoder, "frame", problem);
    if (decoder->zone)
        msgpack_zone_clear(decoder->zone);
    else if (!(decoder->zone = msgpack_zone_new(ZONE_CHUNK_BYTES)))
        return refuse(decoder, "frame", "out of memory");
    size_t offset = 0;
    if (msgpack_unpack((const char *)frame.data, frame.size, &offset, decoder->zone, root) !=
        MSGPACK_UNPACK_SUCCESS)
        return refuse(decoder, "frame", "it is not MessagePack");
    bool is_envelope = root->type == MSGPACK_OBJECT_ARRAY && root->via.array.size == 4 &&
                       root->via.array.ptr[1].type == MSGPACK_OBJECT_POSITIVE_INTEGER &&
                       root->via.array.ptr[2].type == MSGPACK_OBJECT_POSITIVE_INTEGER;
    return is_envelope || refuse(decoder, "frame", "it is not [type, session, number, body]");
}

static bool read_body(struct decoder *decoder, const msgpack_object *type, const msgpack_object *body,
                      struct message *message)
{
    while (message->type < MESSAGE_TYPE_COUNT && !is_text(type, wire_messages[message->type].name))
        message->type++;
    if (message->type == MESSAGE_TYPE_COUNT)
        return refuse(decoder, "type", "unknown");
    const struct wire_message *wire = &wire_messages[message->type];
    if (!read_struct(decoder, wire->name, wire->fields, body, (uint8_t *)message + WIRE_BODY_OFFSET))
        return false;
    const char *problem = wire->check ? wire->check(message) : NULL;
    return !problem || refuse(decoder, wire->name, problem);
}

enum decoded message_decode(struct decoder *decoder, struct bytes frame, struct message *message)
{
    memset(message, 0, sizeof *message);
    msgpack_object root;
    if (!unpack(decoder, frame, &root))
        return DECODED_GARBAGE;
    const msgpack_object *parts = root.via.array.ptr;
    message->session = parts[1].via.u64;
    message->number = parts[2].via.u64;
    return read_body(decoder, &parts[0], &parts[3], message) ? DECODED_OK : DECODED_BAD_BODY;
}

void decoder_clear(struct decoder *decoder)
{
    if (decoder->zone)
        msgpack_zone_free(decoder->zone);
    decoder->zone = NULL;
}
