#include "symbols/call_sites.h"

#include <elf.h>

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* Each decoder reads one instruction that starts at `at`. */
static bool x86_call(struct cursor *code, uint64_t at, uint64_t *target)
{
    bool is_call = cursor_u8(code) == 0xe8;
    *target = at + 5 + sign_extend(cursor_u32(code), 32);
    return is_call;
}

static bool aarch64_call(struct cursor *code, uint64_t at, uint64_t *target)
{
    code->encoding.big_endian = false;
    uint32_t word = cursor_u32(code);
    *target = at + 4 * sign_extend(word, 26);
    return at % 4 == 0 && word >> 26 == 0x25;
}

static bool powerpc_call(struct cursor *code, uint64_t at, uint64_t *target)
{
    uint32_t word = cursor_u32(code);
    *target = at + sign_extend(word & ~3U, 26);
    return at % 4 == 0 && (word & 0xfc000003) == 0x48000001;
}

static bool s390_call(struct cursor *code, uint64_t at, uint64_t *target)
{
    bool is_call = (cursor_u16(code) & 0xff0f) == 0xc005;
    *target = at + 2 * sign_extend(cursor_u32(code), 32);
    return at % 2 == 0 && is_call;
}

static bool arm_call(struct cursor *code, uint64_t at, uint64_t *target)
{
    uint32_t first = cursor_u16(code);
    uint32_t second = cursor_u16(code);
    if (first >> 11 == 0x1e && second >> 14 == 3) { /* Thumb's BL and BLX */
        uint32_t sign = first >> 10 & 1;
        uint32_t high =
            sign << 2 | ((second >> 13 & 1) == sign) << 1 | ((second >> 11 & 1) == sign);
        *target =
            at + 4 + sign_extend(high << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1, 25);
        *target &= second & 0x1000 ? ~(uint64_t)0 : ~(uint64_t)3;
        return at % 2 == 0;
    }
    *target = at + 8 + 4 * sign_extend(second << 16 | first, 24);
    return at % 4 == 0 && ((second >> 8 & 0xf) == 0xb || second >> 9 == 0x7d);
}

static const struct {
    uint16_t machine;
    uint8_t length;
    bool (*decode)(struct cursor *code, uint64_t at, uint64_t *target);
} decoders[] = {
    {EM_X86_64, 5, x86_call}, {EM_386, 5, x86_call},     {EM_AARCH64, 4, aarch64_call},
    {EM_ARM, 4, arm_call},    {EM_PPC, 4, powerpc_call}, {EM_PPC64, 4, powerpc_call},
    {EM_S390, 6, s390_call},
};

bool direct_call_before(const struct binary *binary, uint64_t return_address, uint64_t *target)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++) {
        if (decoders[i].machine != binary->machine)
            continue;
        uint64_t at = return_address - decoders[i].length;
        struct cursor code = cursor_of(binary_code(binary, at), binary->encoding);
        return decoders[i].decode(&code, at, target) && !cursor_failed(&code);
    }
    return false;
}
