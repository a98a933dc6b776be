#include "analyzer/search/regions/measures.h"

#include <stdlib.h>

#include "analyzer/search/probe/liveness.h"
#include "common/memory.h"

enum {
    /* Where to look. Narrow numbers match by chance too often to be looked for far away. */
    NARROW_BYTES = 24,
    NEAR_BYTES = 128,
    HEAD_BYTES = 1024,
    TAIL_BYTES = 16384,
    MAX_FRAMING_BYTES = 8, /* a header or trailer that a size may count along with the stream */
    MAX_PADDING_BYTES = 3,
    MAX_MATCHED = 1024,
};

/* Widest first. A width of 0 is variable. */
static const struct field_form {
    enum encoding encoding;
    unsigned width;
} field_forms[] = {{ENCODING_BE, 4},     {ENCODING_LE, 4},      {ENCODING_BE, 2},
                   {ENCODING_LE, 2},     {ENCODING_DECIMAL, 0}, {ENCODING_DER, 0},
                   {ENCODING_LEB128, 0}, {ENCODING_BASE128, 0}, {ENCODING_BE, 1}};

struct matcher {
    const struct workspace *w;
    const struct relation *region;
    struct bytes decoded;
    struct relation checksums[RELATION_KINDS];
    uint64_t checksum_values[RELATION_KINDS];
    size_t checksum_count;
    struct measure matched[MAX_MATCHED];
    size_t count;
};

/* A variable field of one byte is taken for a plain byte. */
static bool read_field(const struct workspace *w, uint32_t pos, struct field_form form, struct relation *r,
                       uint64_t *value)
{
    struct bytes rest = bytes_slice(w->input, pos, w->input.size);
    unsigned width = form.width ? form.width : encoding_width_at(form.encoding, rest);
    *r = (struct relation){.pos = pos, .encoding = form.encoding, .width = (uint8_t)width, .unit = 1};
    return (form.width || width > 1) && width <= rest.size && workspace_is_free(w, r) &&
           encoding_read(r->encoding, bytes_slice(rest, 0, width), value);
}

static enum role with_span(struct relation *r, uint64_t start, uint64_t end, enum role role)
{
    r->start = (uint32_t)start;
    r->end = (uint32_t)end;
    return role;
}

static bool is_padding(struct bytes input, uint32_t start, uint64_t end)
{
    if (end < start || end > input.size || end - start > MAX_PADDING_BYTES)
        return false;
    while (start < end && input.data[start] == 0)
        start++;
    return start == end;
}

static enum role match_beyond(const struct matcher *m, struct relation *r, uint64_t value)
{
    const struct relation *region = m->region;
    size_t size = m->w->input.size;
    uint32_t after = r->pos + r->width;
    bool precedes = after <= region->start;
    uint64_t end = after + value;
    bool may_contain = precedes && region->end <= end && end <= size;
    bool may_point = region->end <= value && value < size && (r->width == 4 || value == region->end);
    if (may_contain && (end == size || end == region->end))
        return with_span(r, after, end, ROLE_BEYOND);
    if (precedes && value <= region->end && region->end - value <= region->start &&
        region->end - value + MAX_FRAMING_BYTES >= r->pos && region->start - after <= NEAR_BYTES)
        return with_span(r, region->end - value, region->end, ROLE_BEYOND);
    if (may_contain && region->start - after <= NEAR_BYTES && value != region->end &&
        (r->width > 1 || end - region->end <= MAX_FRAMING_BYTES))
        return with_span(r, after, end, ROLE_BEYOND);
    r->flags = RELATION_OFFSET;
    return may_point ? with_span(r, 0, value, ROLE_BEYOND) : ROLE_NONE;
}

static enum role match(const struct matcher *m, struct relation *r, uint64_t value)
{
    const struct relation *region = m->region;
    for (size_t i = 0; i < m->checksum_count; i++)
        if (value == m->checksum_values[i] && r->width == m->checksums[i].width &&
            !encoding_is_variable(r->encoding)) {
            r->kind = m->checksums[i].kind;
            r->span_region = region->id;
            return with_span(r, 0, m->decoded.size, ROLE_CHECKSUM);
        }
    if (value > MAX_INPUT_BYTES)
        return ROLE_NONE;
    if (is_padding(m->w->input, region->end, region->start + value))
        return with_span(r, region->start, region->start + value, ROLE_ENCODED_SIZE);
    if (value == m->decoded.size) {
        r->span_region = region->id;
        return with_span(r, 0, value, ROLE_DECODED_SIZE);
    }
    return value == m->w->input.size ? with_span(r, 0, value, ROLE_TOTAL_SIZE) : match_beyond(m, r, value);
}

/* Every checksum that is wide enough not to match by chance. */
static void compute_checksums(struct matcher *m)
{
    for (unsigned kind = 0; kind < RELATION_KINDS; kind++)
        for (uint8_t width = 2; width <= 4; width += 2) {
            uint32_t size = (uint32_t)m->decoded.size;
            struct relation r = {.pos = size, .end = size, .kind = (uint8_t)kind, .width = width, .unit = 1};
            if (relation_is_checksum(&r) && relation_is_valid(&r, size + width) &&
                m->checksum_count < RELATION_KINDS &&
                relation_value(&r, m->decoded.data, &m->checksum_values[m->checksum_count]))
                m->checksums[m->checksum_count++] = r;
        }
}

static uint32_t distance(const struct relation *region, uint32_t pos)
{
    return pos < region->start ? region->start - pos : pos - region->end;
}

static void match_at(struct matcher *m, uint32_t pos)
{
    uint32_t away = distance(m->region, pos);
    bool is_close = away <= NARROW_BYTES || pos < NARROW_BYTES;
    for (size_t i = 0; i < COUNT_OF(field_forms) && (is_close || field_forms[i].width > 1); i++) {
        struct measure *n = &m->matched[m->count];
        uint64_t value = 0;
        if (m->count == MAX_MATCHED || !read_field(m->w, pos, field_forms[i], &n->relation, &value) ||
            (pos < m->region->start && pos + n->relation.width > m->region->start))
            continue;
        n->role = match(m, &n->relation, value);
        bool is_chancy = n->role == ROLE_CHECKSUM && n->relation.width < 4 && away > NARROW_BYTES;
        is_chancy |= n->role == ROLE_BEYOND && n->relation.width == 1 && away > NARROW_BYTES;
        m->count += n->role != ROLE_NONE && !is_chancy;
    }
}

static int vote_of(const struct relation *r)
{
    return r->width < 2                 ? 0
           : r->encoding == ENCODING_LE ? r->width
           : r->encoding == ENCODING_BE ? -r->width
                                        : 0;
}

/* Above zero for little-endian. */
static int known_votes(const struct workspace *w)
{
    int votes = 0;
    for (size_t i = 0; i < w->known_count; i++)
        votes += vote_of(&w->known[i].relation);
    return votes;
}

/* Zeros beside a small number let it be read in either order, and a format mostly keeps to one. */
static unsigned merit_of(const struct relation *r, int votes)
{
    bool is_contrary = vote_of(r) && votes && (vote_of(r) > 0) != (votes > 0);
    return r->width == 1 ? 1 : is_contrary ? r->width : r->width + 4U;
}

static bool is_surer(const struct matcher *m, const struct measure *a, const struct measure *b, int votes)
{
    unsigned a_merit = merit_of(&a->relation, votes);
    unsigned b_merit = merit_of(&b->relation, votes);
    if ((a->role == ROLE_BEYOND) != (b->role == ROLE_BEYOND) || (a_merit == b_merit && a->role != b->role))
        return a->role < b->role;
    if (a_merit != b_merit)
        return a_merit > b_merit;
    return distance(m->region, a->relation.pos) < distance(m->region, b->relation.pos);
}

/* Takes the surest match, and rules out those that overlap it; or if it is unsure, its other readings. */
static bool take_surest(struct matcher *m, int votes, struct measure *taken)
{
    if (m->count == 0)
        return false;
    *taken = m->matched[0];
    for (size_t i = 1; i < m->count; i++)
        if (is_surer(m, &m->matched[i], taken, votes))
            *taken = m->matched[i];
    const struct relation *field = &taken->relation;
    for (size_t i = m->count; i-- > 0;) {
        const struct relation *r = &m->matched[i].relation;
        if (taken->role == ROLE_BEYOND ? low_byte_of(r) == low_byte_of(field) : measures_overlap(r, field))
            m->matched[i] = m->matched[--m->count];
    }
    return true;
}

static void match_between(struct matcher *m, size_t from, size_t to)
{
    for (size_t pos = from; pos < to; pos++)
        match_at(m, (uint32_t)pos);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t measures_of_region(const struct workspace *w, const struct relation *region, struct bytes decoded,
                          struct measure measures[MAX_MEASURES])
{
    struct matcher *m = must_alloc(1, sizeof *m);
    m->w = w;
    m->region = region;
    m->decoded = decoded;
    compute_checksums(m);
    size_t near_start = region->start - least(region->start, NEAR_BYTES);
    size_t near_end = least(region->end + NEAR_BYTES, w->input.size);
    size_t tail = w->is_thorough ? TAIL_BYTES : HEAD_BYTES;
    match_between(m, near_start, region->start);
    match_between(m, region->end, near_end);
    match_between(m, 0, least(near_start, HEAD_BYTES));
    match_between(m, w->input.size - least(w->input.size - near_end, tail), w->input.size);
    int votes = known_votes(w);
    for (size_t i = 0; i < m->count; i++)
        votes += measures_is_telling(&m->matched[i]) ? vote_of(&m->matched[i].relation) : 0;
    size_t count = 0;
    while (count < MAX_MEASURES && take_surest(m, votes, &measures[count]))
        count++;
    free(m);
    return count;
}

bool measures_read_as(const struct workspace *w, uint32_t pos, uint64_t value, struct relation *field)
{
    int votes = known_votes(w);
    unsigned best = 0;
    for (size_t i = 0; i < COUNT_OF(field_forms); i++)
        for (uint32_t back = 0; back < 4 && back <= pos; back++) {
            struct relation r;
            uint64_t found = 0;
            if (read_field(w, pos - back, field_forms[i], &r, &found) && found == value &&
                low_byte_of(&r) == pos && merit_of(&r, votes) > best) {
                best = merit_of(&r, votes);
                *field = r;
            }
        }
    return best != 0;
}
