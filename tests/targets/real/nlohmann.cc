/* nlohmann::json: parse, write back and dump. Built with -DFORMAT=bson, cbor or msgpack, or without for text.
 */
#include <nlohmann/json.hpp>

using nlohmann::json;

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

enum { MAX_INPUT_BYTES = 8192 }; /* the binary readers and the writers recurse once per level of nesting */

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > MAX_INPUT_BYTES)
        return 0;
    try {
#ifdef FORMAT
        json document = json::JOIN(from_, FORMAT)(data, data + size, true, false);
        if (document.is_discarded())
            return 0;
        json::JOIN(to_, FORMAT)(document);
#else
        json document = json::parse(data, data + size, nullptr, false);
        if (document.is_discarded())
            return 0;
#endif
        document.dump(-1, ' ', false, json::error_handler_t::replace);
    } catch (const std::exception &) {
    }
    return 0;
}
