/* Whatever the decoder takes must encode to a frame that it takes again, with the same meaning. */
#include <stdlib.h>

#include "proto/wire/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct decoder decoder = {0};
    struct encoder first = {0}, second = {0};
    struct message message;
    if (message_decode(&decoder, (struct bytes){data, size}, &message) == DECODED_OK) {
        struct bytes frame = message_encode(&first, &message);
        if (message_decode(&decoder, frame, &message) != DECODED_OK ||
            !bytes_equal(message_encode(&second, &message), frame))
            abort();
    }
    decoder_clear(&decoder);
    encoder_clear(&first);
    encoder_clear(&second);
    return 0;
}
