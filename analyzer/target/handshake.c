#include "analyzer/target/handshake.h"

#define OLD_HAS_OPTIONS UINT32_C(0x80000001)
enum { OLD_MAP_SIZE = 0x40000000, OLD_SHARED_INPUT = 0x01000000, OLD_DICTIONARY = 0x10000000 };
enum { NEW_HELLO = 0x41464c00, NEW_VERSION = 1 };
enum {
    NEW_MAP_SIZE = 0x1,
    NEW_SHARED_INPUT = 0x2,
    NEW_FUTEX = 0x4,
    NEW_BUG_MAP = 0x10,
    NEW_DICTIONARY = 0x800,
    NEW_IJON_MAP = 0x04000000,
};
enum { BUG_MAP_BYTES = 64 << 10, IJON_MAP_BYTES = 68 << 10, MAX_DICTIONARY_BYTES = 16 << 20 };
enum { ERROR_MAP_SIZE = 1 };

/* Negative if `word` is no error. */
static int error_code(uint32_t word)
{
    if ((word & 0xffff0000) == 0xeffe0000)
        return (int)(word & 0xffff);
    if ((word & 0xff0000ff) == 0xf800008f)
        return (int)(word >> 8 & 0xffff);
    return -1;
}

bool handshake_is_error(uint32_t word, struct err *err)
{
    static const struct {
        int code;
        const char *cause, *fix;
    } known[] = {
        {ERROR_MAP_SIZE, "its coverage map is too large", "instrument less of it, with AFL_LLVM_ALLOWLIST"},
        {2, "it needs its map at a fixed address", "build it without AFL_LLVM_MAP_ADDR"},
        {4, "it cannot open the shared input",
         "raise or remove -m, and use a runtime with SysV shared memory"},
        {8, "it cannot attach the coverage map",
         "raise or remove -m, and use a runtime with SysV shared memory"},
        {16, "it cannot map memory", "raise or remove -m"},
        {32, "its cmplog instrumentation is outdated", "give the plain build, not the cmplog one"},
        {64, "its cmplog instrumentation is outdated", "give the plain build, not the cmplog one"},
    };
    int code = error_code(word);
    if (code < 0)
        return false;
    err_set(err, "AFL++'s runtime reports error %d", code);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].code == code) {
            err_set(err, "%s (error %d of AFL++'s runtime)", known[i].cause, code);
            err_add_fix(err, "%s", known[i].fix);
        }
    }
    return true;
}

static bool receive_word(struct channel *channel, uint32_t *word, uint64_t wait_us)
{
    return channel_receive(channel, word, sizeof *word, wait_us) == WAIT_DONE;
}

static bool skip_dictionary(struct channel *channel, uint64_t wait_us)
{
    uint32_t left;
    if (!receive_word(channel, &left, wait_us) || left > MAX_DICTIONARY_BYTES)
        return false;
    while (left) {
        uint8_t discarded[256];
        uint32_t piece = left < sizeof discarded ? left : sizeof discarded;
        if (channel_receive(channel, discarded, piece, wait_us) != WAIT_DONE)
            return false;
        left -= piece;
    }
    return true;
}

static bool greet_old(struct channel *channel, uint32_t hello, uint64_t wait_us, struct handshake *handshake)
{
    if ((hello & OLD_HAS_OPTIONS) != OLD_HAS_OPTIONS)
        return true;
    if (hello & OLD_MAP_SIZE)
        handshake->map_size = ((hello & 0xfffffe) >> 1) + 1;
    handshake->shared_input = hello & OLD_SHARED_INPUT;
    uint32_t offered = hello & (OLD_SHARED_INPUT | OLD_DICTIONARY);
    /* A reply that was not asked for would count as a command to run. */
    if (offered && !channel_send(channel, OLD_HAS_OPTIONS | offered))
        return false;
    return !(hello & OLD_DICTIONARY) || skip_dictionary(channel, wait_us);
}

static bool greet_new(struct channel *channel, uint32_t hello, uint64_t wait_us, struct handshake *handshake)
{
    uint32_t options, map_size = 0, closing;
    if (!channel_send(channel, ~hello) || !receive_word(channel, &options, wait_us) ||
        ((options & NEW_MAP_SIZE) && !receive_word(channel, &map_size, wait_us)) ||
        ((options & NEW_DICTIONARY) && !skip_dictionary(channel, wait_us)))
        return false;
    size_t trailer_size =
        (options & NEW_BUG_MAP ? BUG_MAP_BYTES : 0) + (options & NEW_IJON_MAP ? IJON_MAP_BYTES : 0);
    *handshake = (struct handshake){.new_protocol = true,
                                    .shared_input = options & NEW_SHARED_INPUT,
                                    .futex = options & NEW_FUTEX,
                                    .map_size = map_size,
                                    .trailer_size = trailer_size < map_size ? trailer_size : 0};
    return receive_word(channel, &closing, wait_us) && closing == hello;
}

enum greeting handshake_perform(struct channel *channel, uint64_t wait_us, struct handshake *handshake,
                                struct err *err)
{
    *handshake = (struct handshake){0};
    uint32_t hello;
    enum wait_result result = channel_receive(channel, &hello, sizeof hello, wait_us);
    if (result != WAIT_DONE)
        return result == WAIT_CLOSED ? GREETING_NONE : GREETING_SILENCE;
    if (error_code(hello) == ERROR_MAP_SIZE)
        return GREETING_WANTS_LARGER_MAP;
    if (handshake_is_error(hello, err))
        return GREETING_FAILED;
    bool is_new = (hello & 0xffffff00) == NEW_HELLO;
    if (is_new && (hello & 0xff) != NEW_VERSION)
        err_set(err, "its fork server speaks version %u, and shiftwork speaks %d", hello & 0xff, NEW_VERSION);
    else if ((is_new ? greet_new : greet_old)(channel, hello, wait_us, handshake))
        return GREETING_DONE;
    else
        err_set(err, "its fork server broke off the handshake that it began with %#x", hello);
    err_add_fix(err, "build it with an AFL++ from 4.04c to 5.02c");
    return GREETING_FAILED;
}
