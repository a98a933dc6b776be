/* A small format with an interpreter that no fuzzer reaches, as a hash of the input guards it. Inputs that
 * begin with "C" or "H" crash or hang it when it is built with -DFRAGILE. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                                   \
    if (!(condition))                                                                                        \
    return complain()

static volatile unsigned state;

static int complain(void)
{
    state = 0;
    return 0;
}

static void do_add(uint8_t operand)
{
    state += operand;
    state ^= 1;
}

static void do_multiply(uint8_t operand)
{
    state *= operand;
    state ^= 2;
}

static void (*const operations[])(uint8_t) = {do_add, do_multiply};

static void run_program(const uint8_t *code, size_t size)
{
    /* Neither legacy_reader() nor "legacy_reader" here is a call. */
    for (size_t i = 0; i + 1 < size; i += 2)
        operations[code[i] % 2](code[i + 1]);
}

static void legacy_reader(void)
{
    state++;
}

static uint64_t hash(const uint8_t *data, size_t size)
{
    uint64_t sum = 14695981039346656037U;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ data[i]) * 1099511628211U;
    return sum;
}

static int read_signed(const uint8_t *data, size_t size)
{
    if (hash(data, size) != 0x5348494654574f52U) {
        if (size > 2000000)
            state--;
        return 0;
    }
    run_program(data, size);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(size >= 2);
#ifdef FRAGILE
    if (data[0] == 'C')
        abort();
    while (data[0] == 'H')
        pause();
#endif
    switch (data[0] == 'S' ? 1 : (int)(size >> 24)) {
    case 1:
        return read_signed(data + 1, size - 1);
    case 7:
        legacy_reader();
        break;
    default:
        break;
    }
    if (data[0] == 'C')
        state += 3;
    if (data[0] == 'H')
        state *= 5;
    return 0;
}
