/*
 * Reads the protocol buffer wire format. A malformed or cut field ends the message and marks it as
 * failed, so a loop over the fields needs one check, after it.
 */
#pragma once

#include <endian.h>

#include "formats/interchange.h"

struct message {
    const uint8_t *next, *end;
    bool failed;
};

struct field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;          /* of a varint; else 0 */
    struct message contents; /* of WIRE_BYTES; else empty */
};

static inline struct message message_of(struct bytes bytes)
{
    return (struct message){bytes.data, bytes.data + bytes.size, false};
}

static inline size_t message_left(const struct message *in)
{
    return (size_t)(in->end - in->next);
}

static inline bool message_fail(struct message *in)
{
    in->next = in->end;
    in->failed = true;
    return false;
}

static inline uint64_t message_varint(struct message *in)
{
    if (in->next < in->end && *in->next < 0x80)
        return *in->next++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        uint8_t byte = *in->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return message_fail(in);
}

/* False at the end of the message. */
static inline __attribute__((always_inline)) bool message_next(struct message *in,
                                                               struct field *field)
{
    if (in->next == in->end)
        return false;
    uint64_t tag = message_varint(in);
    *field = (struct field){.number = (uint32_t)(tag >> 3), .type = tag & 7};
    if (tag < 8 || tag > UINT32_MAX)
        return message_fail(in);
    if (field->type == WIRE_VARINT) {
        field->value = message_varint(in);
        return !in->failed;
    }
    uint64_t size = field->type == WIRE_BYTES     ? message_varint(in)
                    : field->type == WIRE_64_BITS ? 8
                    : field->type == WIRE_32_BITS ? 4
                                                  : UINT64_MAX;
    if (in->failed || size > message_left(in))
        return message_fail(in);
    if (field->type == WIRE_BYTES)
        field->contents = (struct message){in->next, in->next + size, false};
    in->next += size;
    return true;
}

/* The value of a varint of up to four bytes, given with zeros after it. */
static inline uint64_t short_varint_value(uint64_t bytes)
{
    bytes = (bytes & 0x7f007f) | (bytes >> 1 & 0x3f803f80);
    return (bytes & 0x3fff) | (bytes >> 2 & 0xfffc000);
}

/*
 * Two such varints, where eight bytes can be read. The ids in a stack vary in length at random, so
 * this has no branch on it; and finding where one ends takes as long as for two.
 */
static inline bool take_short_varints(const uint8_t **next, uint64_t values[2])
{
    uint64_t bytes;
    memcpy(&bytes, *next, sizeof bytes);
    bytes = le64toh(bytes);
    uint64_t ends = ~bytes & 0x8080808080808080;
    uint64_t later_ends = ends & (ends - 1);
    if (!later_ends)
        return false;
    int first_bits = __builtin_ctzll(ends) + 1, both_bits = __builtin_ctzll(later_ends) + 1;
    if (first_bits > 32 || both_bits - first_bits > 32)
        return false;
    values[0] = short_varint_value(bytes & (ends ^ (ends - 1)));
    values[1] = short_varint_value((bytes & (later_ends ^ (later_ends - 1))) >> first_bits);
    *next += both_bits / 8;
    return true;
}

/* Appends a repeated integer field, packed or not. False if it is malformed. */
static inline bool field_append_numbers(const struct field *field, u64_array *numbers)
{
    if (field->type == WIRE_VARINT) {
        array_push(numbers, field->value);
        return true;
    }
    struct message packed = field->contents;
    array_reserve(numbers, message_left(&packed));
    uint64_t *next = numbers->items + numbers->count;
    while (packed.next < packed.end)
        if (message_left(&packed) >= sizeof(uint64_t) && take_short_varints(&packed.next, next))
            next += 2;
        else
            *next++ = message_varint(&packed);
    numbers->count = (size_t)(next - numbers->items);
    return field->type == WIRE_BYTES && !packed.failed;
}
