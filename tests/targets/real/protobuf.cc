/* protozero, which has no schemas, driven by that of a Mapbox Vector Tile. */
#include <protozero/pbf_reader.hpp>

using protozero::pbf_reader;
using protozero::tag_and_type;
using wire = protozero::pbf_wire_type;

static volatile double sink;

/* Keeps the compiler from dropping a read. */
template <typename Number> static void use(Number number)
{
    sink = static_cast<double>(number);
}

static void read_value(pbf_reader reader)
{
    while (reader.next())
        switch (reader.tag_and_type()) {
        case tag_and_type(1, wire::length_delimited):
            use(reader.get_string().size());
            break;
        case tag_and_type(2, wire::fixed32):
            use(reader.get_float());
            break;
        case tag_and_type(3, wire::fixed64):
            use(reader.get_double());
            break;
        case tag_and_type(4, wire::varint):
            use(reader.get_int64());
            break;
        case tag_and_type(5, wire::varint):
            use(reader.get_uint64());
            break;
        case tag_and_type(6, wire::varint):
            use(reader.get_sint64());
            break;
        case tag_and_type(7, wire::varint):
            use(reader.get_bool());
            break;
        default:
            reader.skip();
        }
}

static void read_feature(pbf_reader reader)
{
    while (reader.next())
        switch (reader.tag_and_type()) {
        case tag_and_type(1, wire::varint):
            use(reader.get_uint64());
            break;
        case tag_and_type(2, wire::length_delimited):
            for (auto item : reader.get_packed_uint32())
                use(item);
            break;
        case tag_and_type(3, wire::varint):
            use(reader.get_enum());
            break;
        case tag_and_type(4, wire::length_delimited):
            for (auto item : reader.get_packed_sint32())
                use(item);
            break;
        default:
            reader.skip();
        }
}

static void read_layer(pbf_reader reader)
{
    while (reader.next())
        switch (reader.tag_and_type()) {
        case tag_and_type(1, wire::length_delimited):
            use(reader.get_string().size());
            break;
        case tag_and_type(2, wire::length_delimited):
            read_feature(reader.get_message());
            break;
        case tag_and_type(3, wire::length_delimited):
            use(reader.get_view().size());
            break;
        case tag_and_type(4, wire::length_delimited):
            read_value(reader.get_message());
            break;
        case tag_and_type(5, wire::varint):
        case tag_and_type(15, wire::varint):
            use(reader.get_uint32());
            break;
        default:
            reader.skip();
        }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try {
        for (pbf_reader reader((const char *)data, size); reader.next(3, wire::length_delimited);)
            read_layer(reader.get_message());
    } catch (const protozero::exception &) {
    }
    return 0;
}
