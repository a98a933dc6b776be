#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

#include "proto/wire/codec.h"
#include "proto/wire/schema.h"

enum { FIRST_CAPACITY = 4096, FIXSTR_LENGTH_MASK = 0x1f, FIXED_UINT64_BYTES = 9 };

struct output {
    struct encoder *encoder;
    bool failed;
};

static int append(void *context, const char *data, size_t size)
{
    struct output *output = context;
    struct encoder *encoder = output->encoder;
    output->failed |= size > MAX_MESSAGE_BYTES - encoder->size;
    if (output->failed || size == 0)
        return 0;
    if (encoder->size + size > encoder->capacity) {
        size_t capacity = 2 * encoder->size + size + FIRST_CAPACITY;
        uint8_t *grown = realloc(encoder->data, capacity);
        if (!grown) {
            output->failed = true;
            return 0;
        }
        encoder->data = grown;
        encoder->capacity = capacity;
    }
    memcpy(encoder->data + encoder->size, data, size);
    encoder->size += size;
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text, size_t max_size)
{
    size_t size = strnlen(text, max_size);
    msgpack_pack_str(packer, size);
    msgpack_pack_str_body(packer, text, size);
}

static void pack_bytes(msgpack_packer *packer, const void *data, size_t size)
{
    msgpack_pack_bin(packer, size);
    msgpack_pack_bin_body(packer, data, size);
}

/* A list that is too long is cut: a report of most instances is better than a refused one. */
static struct wire_list list_at(const struct wire_field *field, const void *member)
{
    struct wire_list list;
    memcpy(&list, member, sizeof list);
    if (list.count > field->max && field->type != WIRE_DIGESTS)
        list.count = field->max;
    return list;
}

static bool is_given(const struct wire_field *field, const void *member)
{
    switch (field->type) {
    case WIRE_BOOL:
        return *(const bool *)member;
    case WIRE_NUMBER:
        return *(const uint64_t *)member != 0;
    case WIRE_TEXT:
        return *(const char *const *)member && **(const char *const *)member;
    case WIRE_BYTES:
        return ((const struct bytes *)member)->size != 0;
    case WIRE_DIGEST:
        return digest_is_given(member);
    default:
        return true;
    }
}

static void pack_struct(msgpack_packer *packer, const struct wire_field *fields, const uint8_t *base);

static void pack_list(msgpack_packer *packer, const struct wire_field *field, struct wire_list list)
{
    if (field->type == WIRE_DIGESTS) {
        pack_bytes(packer, list.items, list.count * sizeof(struct digest));
        return;
    }
    msgpack_pack_array(packer, list.count);
    for (size_t i = 0; i < list.count; i++) {
        if (field->type == WIRE_NUMBERS)
            msgpack_pack_uint64(packer, ((const uint64_t *)list.items)[i]);
        else
            pack_struct(packer, field->members, (const uint8_t *)list.items + i * field->item_size);
    }
}

static void pack_member(msgpack_packer *packer, const struct wire_field *field, const void *member)
{
    switch (field->type) {
    case WIRE_BOOL:
        msgpack_pack_true(packer);
        break;
    case WIRE_NUMBER: {
        uint64_t value = *(const uint64_t *)member;
        msgpack_pack_uint64(packer, value < field->max ? value : field->max);
        break;
    }
    case WIRE_ENUM:
        msgpack_pack_unsigned_int(packer, *(const unsigned *)member);
        break;
    case WIRE_TEXT:
        pack_text(packer, *(const char *const *)member, field->max);
        break;
    case WIRE_BYTES:
        pack_bytes(packer, ((const struct bytes *)member)->data, ((const struct bytes *)member)->size);
        break;
    case WIRE_DIGEST:
        pack_bytes(packer, member, DIGEST_BYTES);
        break;
    case WIRE_STRUCT:
        pack_struct(packer, field->members, member);
        break;
    case WIRE_DIGESTS:
    case WIRE_NUMBERS:
    case WIRE_STRUCTS:
        pack_list(packer, field, list_at(field, member));
        break;
    }
}

static void pack_struct(msgpack_packer *packer, const struct wire_field *fields, const uint8_t *base)
{
    size_t given = 0;
    for (const struct wire_field *field = fields; field->key; field++)
        given += is_given(field, base + field->offset);
    msgpack_pack_map(packer, given);
    for (const struct wire_field *field = fields; field->key; field++) {
        if (is_given(field, base + field->offset)) {
            pack_text(packer, field->key, MAX_NAME_BYTES);
            pack_member(packer, field, base + field->offset);
        }
    }
}

struct bytes message_encode(struct encoder *encoder, const struct message *message)
{
    struct output output = {encoder, false};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &output, append);
    encoder->size = 0;

    msgpack_pack_array(&packer, 4);
    pack_text(&packer, wire_messages[message->type].name, FIXSTR_LENGTH_MASK);
    /* Full width, for frame_renumber(). */
    msgpack_pack_fix_uint64(&packer, message->session);
    msgpack_pack_fix_uint64(&packer, message->number);
    pack_struct(&packer, wire_messages[message->type].fields, (const uint8_t *)message + WIRE_BODY_OFFSET);
    return output.failed ? (struct bytes){0} : (struct bytes){encoder->data, encoder->size};
}

void frame_renumber(uint8_t *frame, uint64_t session, uint64_t number)
{
    uint8_t *numbers = frame + 2 + (frame[1] & FIXSTR_LENGTH_MASK);
    encoding_write(ENCODING_BE, session, numbers + 1, sizeof session);
    encoding_write(ENCODING_BE, number, numbers + FIXED_UINT64_BYTES + 1, sizeof number);
}

void encoder_clear(struct encoder *encoder)
{
    free(encoder->data);
    *encoder = (struct encoder){0};
}
