/* Bugs of C++ and of the stack, to be told apart. The first byte picks one. */
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace parser
{
volatile int sink;

struct Table {
    std::vector<int> cells;

    __attribute__((noinline)) int cell(size_t index) const
    {
        return cells.at(index) + 1;
    }
};

__attribute__((noinline)) void refuse()
{
    throw std::runtime_error("refused");
}

__attribute__((noinline)) void smash(const uint8_t *data, size_t size)
{
    volatile uint8_t buffer[8];
    for (size_t i = 0; i < 200; i++)
        buffer[i] = data[i % size] | 0x80;
    sink = buffer[1];
}
} // namespace parser

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    switch (size ? data[0] : 0) {
    case 'v':
        parser::sink = parser::Table().cell(size);
        break;
    case 'e':
        parser::refuse();
        break;
    case 's':
        parser::smash(data, size);
        break;
    case 'u':
        parser::sink = INT32_MAX - 1 + static_cast<int>(size) + data[0];
        break;
    default:
        break;
    }
    return 0;
}
