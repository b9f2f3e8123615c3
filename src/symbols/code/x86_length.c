#include "symbols/code/x86_length.h"

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAX_PREFIXES = 4 };

static bool is_prefix(uint8_t byte)
{
    return (byte & 0xf0) == 0x40 ||
           (byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte));
}

/* Takes the bytes before the opcode, and returns the opcode map that they choose, or 0. */
static unsigned take_escape(struct cursor *in)
{
    uint8_t first = cursor_u8(in);
    for (int count = 0; count < MAX_PREFIXES && is_prefix(first); count++)
        first = cursor_u8(in);
    uint8_t second = cursor_u8(in);
    switch (first) {
    case 0xc5: /* VEX */
        return MAP_0F;
    case 0xc4:
        cursor_take(in, 1);
        return second & 0x1f;
    case 0x62: /* EVEX */
        cursor_take(in, 2);
        return second & 7;
    case 0x0f:
        if (second == 0x38 || second == 0x3a)
            return second == 0x38 ? MAP_0F38 : MAP_0F3A;
        cursor_seek(in, in->offset - 1);
        return MAP_0F;
    default:
        return 0;
    }
}

/* ModRM, and the SIB byte and displacement that it calls for. */
static void take_operand(struct cursor *in)
{
    uint8_t modrm = cursor_u8(in);
    unsigned mode = modrm >> 6;
    unsigned base = mode != 3 && (modrm & 7) == 4 ? cursor_u8(in) & 7 : modrm & 7;
    if (mode == 1)
        cursor_take(in, 1);
    else if (mode == 2 || (mode == 0 && base == 5))
        cursor_take(in, 4);
}

size_t x86_extension_length(struct bytes code)
{
    struct cursor in = cursor_of(code, (struct encoding){0});
    unsigned map = take_escape(&in);
    uint8_t opcode = cursor_u8(&in);
    take_operand(&in);
    if (map == MAP_0F3A ||
        (map == MAP_0F && opcode && strchr("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", opcode)))
        cursor_take(&in, 1);
    return map && !cursor_failed(&in) ? in.offset : 0;
}
