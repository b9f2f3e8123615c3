#include "symbols/code/call_sites.h"

#include <elf.h>

#include "symbols/dwarf/cursor.h"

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

/* The length of `call *operand`, whose ff opcode is at `code`, or 0 if it is something else. */
static size_t x86_indirect_call_length(const uint8_t *code, size_t size)
{
    unsigned mode = code[1] >> 6;
    unsigned base = code[1] & 7;
    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    size_t length = 2;
    if (base == 4 && size > 2) {
        base = code[2] & 7;
        length++;
    } else if (base == 4) {
        return 0;
    }
    if (mode == 1)
        return length + 1;
    return mode == 2 || base == 5 ? length + 4 : length;
}

static bool x86_indirect_call_before(const struct binary *binary, uint64_t address)
{
    for (size_t length = 2; length <= 7; length++) {
        struct bytes code = binary_code(binary, address - length);
        if (code.size >= length && x86_indirect_call_length(code.data, length) == length)
            return true;
    }
    return false;
}

static uint32_t code_before(const struct binary *binary, uint64_t address, size_t size)
{
    struct cursor code = cursor_of(binary_code(binary, address - size), binary->encoding);
    code.encoding.big_endian &= binary->machine != EM_AARCH64;
    return (uint32_t)cursor_number(&code, size);
}

static bool indirect_call_before(const struct binary *binary, uint64_t address)
{
    if (binary->machine == EM_X86_64 || binary->machine == EM_386)
        return x86_indirect_call_before(binary, address);
    uint32_t word = code_before(binary, address, 4);
    uint32_t half = code_before(binary, address, 2);
    switch (binary->machine) {
    case EM_AARCH64: /* BLR, with or without authentication */
        return (word & 0xfefff000) == 0xd63f0000;
    case EM_ARM: /* BLX in both instruction sets */
        return (word & 0x0ffffff0) == 0x012fff30 || (half & 0xff87) == 0x4780;
    case EM_S390: /* BASR and BRAS */
        return half >> 8 == 0x0d || (word & 0xff0f0000) == 0xa7050000;
    default: /* PowerPC: any branch that links */
        return (word >> 26 == 19 || word >> 26 == 16) && (word & 1);
    }
}

bool can_recognize_calls(const struct binary *binary)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (decoders[i].machine == binary->machine)
            return !binary->is_debug_only;
    return false;
}

bool follows_call(const struct binary *binary, uint64_t return_address)
{
    if (binary->machine == EM_ARM)
        return_address &= ~(uint64_t)1;
    uint64_t target;
    if (direct_call_before(binary, return_address, &target) && binary_code_section(binary, target))
        return true;
    return can_recognize_calls(binary) && indirect_call_before(binary, return_address);
}

bool is_signal_return(const struct binary *binary, uint64_t address)
{
    static const uint8_t rt_sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    struct bytes code = binary_code(binary, address);
    return binary->machine == EM_X86_64 && code.size >= sizeof rt_sigreturn &&
           memcmp(code.data, rt_sigreturn, sizeof rt_sigreturn) == 0;
}
