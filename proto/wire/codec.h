/* codec: messages to and from MessagePack. Unknown keys are skipped; anything else out of place is refused.
 */
#pragma once

#include "proto/wire/message.h"

/* Holds the last frame encoded. All zeros is ready for use. */
struct encoder {
    uint8_t *data;
    size_t size, capacity;
};

/* The frame is valid until the encoder's next use. Text over its limit is cut. The frame is empty if the
 * message exceeds MAX_MESSAGE_BYTES or memory runs out. */
struct bytes message_encode(struct encoder *encoder, const struct message *message);
/* Gives an encoded frame another session and number, in place. */
void frame_renumber(uint8_t *frame, uint64_t session, uint64_t number);
void encoder_clear(struct encoder *encoder);

/* Holds the text and lists of the last message decoded. All zeros is ready for use. */
struct decoder {
    struct msgpack_zone *zone;
    char problem[160]; /* why the last frame was refused */
};

enum decoded {
    DECODED_OK,
    DECODED_BAD_BODY, /* the session and number are right; the type is MESSAGE_TYPE_COUNT if it is unknown */
    DECODED_GARBAGE,
};

/* The message borrows from `frame` and the decoder, until the decoder's next use. Relations that come with
 * their input are checked against it, and edges are checked to be well formed. */
enum decoded message_decode(struct decoder *decoder, struct bytes frame, struct message *message);
void decoder_clear(struct decoder *decoder);
