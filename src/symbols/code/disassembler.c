#include "symbols/code/disassembler.h"

#include <capstone.h>
#include <elf.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/containers/search.h"
#include "base/containers/sort.h"
#include "base/optional_library.h"
#include "symbols/code/x86_length.h"

#define QUOTE(number) #number
#define VERSIONED(name, major) name QUOTE(major)

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#define CS_ARCH_SYSTEMZ CS_ARCH_SYSZ
#endif

struct capstone {
    __typeof__(cs_open) *cs_open;
    __typeof__(cs_close) *cs_close;
    __typeof__(cs_option) *cs_option;
    __typeof__(cs_malloc) *cs_malloc;
    __typeof__(cs_free) *cs_free;
    __typeof__(cs_disasm_iter) *cs_disasm_iter;
};

static const struct library_function functions[] = {
    LIBRARY_FUNCTION(struct capstone, cs_open),   LIBRARY_FUNCTION(struct capstone, cs_close),
    LIBRARY_FUNCTION(struct capstone, cs_option), LIBRARY_FUNCTION(struct capstone, cs_malloc),
    LIBRARY_FUNCTION(struct capstone, cs_free),   LIBRARY_FUNCTION(struct capstone, cs_disasm_iter),
};

/* Only the major version whose header we were built with has the same structures. */
static const struct optional_library library = {{VERSIONED("libcapstone.so.", CS_API_MAJOR)},
                                                "disassembly",

                                                functions,
                                                COUNT_OF(functions)};

/* What ARM's mapping symbols say the bytes from an address on are. */
enum content { CONTENT_CODE, CONTENT_THUMB, CONTENT_DATA };

struct disassembler {
    struct capstone api;
    csh handle;
    cs_insn *decoded;
    const struct binary *binary;
    const struct processor *processor;
    ARRAY(struct keyed_id) regions; /* address and enum content, ascending */
    size_t next_region;
    enum content content;
    struct bytes code;
    uint64_t address;
    struct buffer text;
};

static bool in_group(const cs_insn *decoded, uint8_t group)
{
    return memchr(decoded->detail->groups, group, decoded->detail->groups_count) != NULL;
}

static bool is_one_of(const char *word, const char *list)
{
    for (struct text rest = text_of(list); rest.length;)
        if (text_is(text_take_word(&rest), word))
            return true;
    return false;
}

/* Capstone's groups are incomplete for most processors, so the mnemonic decides. */
static bool x86_calls(const cs_insn *decoded)
{
    return in_group(decoded, CS_GRP_CALL);
}

static bool arm_calls(const cs_insn *decoded)
{
    return decoded->id == ARM_INS_BL || decoded->id == ARM_INS_BLX;
}

static bool aarch64_calls(const cs_insn *decoded)
{
    return is_one_of(decoded->mnemonic, "bl blr");
}

static bool powerpc_calls(const cs_insn *decoded)
{
    return is_one_of(decoded->mnemonic, "bl bla bctrl blrl");
}

static bool s390_calls(const cs_insn *decoded)
{
    return is_one_of(decoded->mnemonic, "brasl bras basr");
}

static bool sparc_calls(const cs_insn *decoded)
{
    return is_one_of(decoded->mnemonic, "call");
}

static bool mips_calls(const cs_insn *decoded)
{
    return is_one_of(decoded->mnemonic, "jal jalr bal bgezal");
}

static const struct processor {
    uint16_t machine;
    cs_arch architecture;
    unsigned mode;
    uint8_t unit; /* instructions are multiples of this many bytes */
    bool (*calls)(const cs_insn *decoded);
} processors[] = {
    {EM_X86_64, CS_ARCH_X86, CS_MODE_64, 1, x86_calls},
    {EM_386, CS_ARCH_X86, CS_MODE_32, 1, x86_calls},
    {EM_ARM, CS_ARCH_ARM, CS_MODE_ARM, 4, arm_calls},
    {EM_AARCH64, CS_ARCH_AARCH64, CS_MODE_ARM, 4, aarch64_calls},
    {EM_PPC, CS_ARCH_PPC, CS_MODE_32, 4, powerpc_calls},
    {EM_PPC64, CS_ARCH_PPC, CS_MODE_64, 4, powerpc_calls},
    {EM_S390, CS_ARCH_SYSTEMZ, 0, 2, s390_calls},
    {EM_SPARC, CS_ARCH_SPARC, 0, 4, sparc_calls},
    {EM_SPARC32PLUS, CS_ARCH_SPARC, CS_MODE_V9, 4, sparc_calls},
    {EM_SPARCV9, CS_ARCH_SPARC, CS_MODE_V9, 4, sparc_calls},
    {EM_MIPS, CS_ARCH_MIPS, CS_MODE_MIPS64, 4, mips_calls},
};

static bool is_arm(const struct binary *binary)
{
    return binary->machine == EM_ARM || binary->machine == EM_AARCH64;
}

/* ARM's instructions are little-endian even where its data is not. */
static bool has_big_endian_code(const struct binary *binary)
{
    return binary->encoding.big_endian && !is_arm(binary);
}

static void find_regions(struct disassembler *decoder)
{
    array_each (symbol, &binary_with_symbols(decoder->binary)->symbols) {
        bool is_marker = symbol->name[0] == '$';
        if (!symbol->in_code || (!is_marker && symbol->type != SYMBOL_FUNCTION))
            continue;
        enum content content = symbol->thumb ? CONTENT_THUMB : CONTENT_CODE;
        if (starts_with(symbol->name, "$t") && decoder->binary->machine == EM_ARM)
            content = CONTENT_THUMB;
        else if (starts_with(symbol->name, "$d"))
            content = CONTENT_DATA;
        array_push(&decoder->regions, (struct keyed_id){symbol->address, content});
    }
    sort_keyed_ids(decoder->regions.items, decoder->regions.count);
}

static struct error *start_capstone(struct disassembler *decoder)
{
    const struct processor *processor = decoder->processor;
    unsigned mode =
        processor->mode | (has_big_endian_code(decoder->binary) ? (unsigned)CS_MODE_BIG_ENDIAN : 0);
    TRY(optional_library_load(&library, &decoder->api));
    if (decoder->api.cs_open(processor->architecture, (cs_mode)mode, &decoder->handle) != CS_ERR_OK)
        return error_create("%s: the installed Capstone was built without this processor",
                            decoder->binary->path);
    decoder->api.cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    /* A Capstone built without this syntax keeps Intel's, which serves as well. */
    if (processor->architecture == CS_ARCH_X86)
        decoder->api.cs_option(decoder->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    decoder->decoded = decoder->api.cs_malloc(decoder->handle);
    if (!decoder->decoded)
        out_of_memory();
    return NULL;
}

struct error *disassembler_create(const struct binary *binary, struct disassembler **decoder)
{
    const struct processor *processor = NULL;
    *decoder = NULL;
    TRY(binary_check_unchanged(binary));
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i].machine == binary->machine)
            processor = &processors[i];
    if (!processor)
        return error_create("%s: cannot disassemble code for %s (ELF machine %u); hotarc decodes "
                            "x86, ARM, AArch64, PowerPC, s390x, SPARC and MIPS",
                            binary->path, binary->machine == EM_RISCV ? "RISC-V" : "this processor",
                            binary->machine);

    *decoder = allocate_zeroed(1, sizeof **decoder);
    (*decoder)->binary = binary;
    (*decoder)->processor = processor;
    if (is_arm(binary))
        find_regions(*decoder);
    struct error *error = start_capstone(*decoder);
    if (error)
        disassembler_release(decoder);
    return error;
}

void disassembler_release(struct disassembler **decoder)
{
    struct disassembler *old = *decoder;
    if (!old)
        return;
    if (old->decoded) {
        old->api.cs_free(old->decoded, 1);
        old->api.cs_close(&old->handle);
    }
    buffer_deinit(&old->text);
    free(old->regions.items);
    free(old);
    *decoder = NULL;
}

static void set_content(struct disassembler *decoder, enum content content)
{
    if (decoder->binary->machine == EM_ARM && content != decoder->content)
        decoder->api.cs_option(decoder->handle, CS_OPT_MODE,
                               content == CONTENT_THUMB ? CS_MODE_THUMB : CS_MODE_ARM);
    decoder->content = content;
}

void disassembler_seek(struct disassembler *decoder, uint64_t start, uint64_t end)
{
    decoder->address = start;
    decoder->code = binary_code(decoder->binary, start);
    decoder->code.size = end > start ? MIN(decoder->code.size, end - start) : 0;
    const struct keyed_id *regions = decoder->regions.items;
    size_t next = FIRST_WHERE(at, decoder->regions.count, regions[at].key > start);
    decoder->next_region = next;
    set_content(decoder, next ? regions[next - 1].id : CONTENT_CODE);
}

/* Enters the region that holds the next byte, and returns how many of its bytes are left. */
static size_t enter_region(struct disassembler *decoder)
{
    for (; decoder->next_region < decoder->regions.count; decoder->next_region++) {
        const struct keyed_id *region = &decoder->regions.items[decoder->next_region];
        if (region->key > decoder->address)
            return MIN(decoder->code.size, region->key - decoder->address);
        set_content(decoder, region->id);
    }
    return decoder->code.size;
}

/* The length of what Capstone could not decode, so that the next instruction is still found. */
static size_t undecoded_size(const struct disassembler *decoder)
{
    const struct bytes *code = &decoder->code;
    if (decoder->processor->architecture == CS_ARCH_X86)
        return MAX(x86_extension_length(*code), 1);
    if (decoder->binary->machine == EM_S390)
        return 2 + 2 * (size_t)(((code->data[0] >> 6) + 1) / 2);
    if (decoder->content == CONTENT_THUMB)
        return code->size > 1 && code->data[1] >= 0xe8 ? 4 : 2;
    return decoder->processor->unit;
}

static void describe_data(struct disassembler *decoder, size_t left, struct instruction *result)
{
    result->size = (uint32_t)MIN(undecoded_size(decoder), left);
    bool big_endian = decoder->content == CONTENT_DATA ? decoder->binary->encoding.big_endian
                                                       : has_big_endian_code(decoder->binary);
    struct cursor in = cursor_of(decoder->code, (struct encoding){.big_endian = big_endian});
    bool is_word = result->size == 4 && decoder->processor->unit == 4;
    buffer_puts(&decoder->text, is_word ? ".word " : ".byte ");
    if (is_word)
        buffer_printf(&decoder->text, " 0x%08x", cursor_u32(&in));
    while (in.offset < result->size) {
        const char *separator = in.offset ? "," : "";
        buffer_printf(&decoder->text, "%s 0x%02x", separator, cursor_u8(&in));
    }
}

/* Every processor's syntax puts the target of a direct branch last, as a bare number. */
static bool last_operand_number(const char *operands, uint64_t *number)
{
    const char *space = strrchr(operands, ' ');
    struct text last = text_of(space ? space + 1 : operands);
    text_take(&last, "#");
    return last.length && is_digit(last.data[0]) && text_take_hex(&last, number) && !last.length;
}

static bool branches(const struct disassembler *decoder)
{
    const cs_insn *decoded = decoder->decoded;
    switch (decoder->processor->architecture) {
    case CS_ARCH_PPC:
        return decoded->mnemonic[0] == 'b' && !strstr(decoded->mnemonic, "lr") &&
               !strstr(decoded->mnemonic, "ctr");
    case CS_ARCH_SYSTEMZ:
        return strchr(decoded->mnemonic, 'j') || starts_with(decoded->mnemonic, "br");
    default:
        return in_group(decoded, CS_GRP_JUMP) || in_group(decoded, CS_GRP_BRANCH_RELATIVE);
    }
}

static uint64_t rip_relative_address(const cs_insn *decoded)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
         operand++)
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return decoded->address + decoded->size + (uint64_t)operand->mem.disp;
    return 0;
}

static void describe_decoded(struct disassembler *decoder, struct instruction *result)
{
    const cs_insn *decoded = decoder->decoded;
    /* Capstone 4 takes a byte too many for an EVEX instruction with a rounding mode. */
    bool is_evex = decoder->binary->machine == EM_X86_64 && decoder->code.data[0] == 0x62;
    size_t size = is_evex ? x86_extension_length(decoder->code) : 0;
    result->size = size ? (uint32_t)size : decoded->size;
    result->is_call = decoder->processor->calls(decoded);
    result->has_target = (result->is_call || branches(decoder)) &&
                         last_operand_number(decoded->op_str, &result->target);
    if (!result->has_target)
        result->target = 0;
    else if (decoder->binary->encoding.word_size == 4)
        result->target &= UINT32_MAX;
    if (decoder->binary->machine == EM_X86_64)
        result->operand_address = rip_relative_address(decoded);
    buffer_printf(&decoder->text, "%-6s %s", decoded->mnemonic, decoded->op_str);
    while (decoder->text.size && decoder->text.data[decoder->text.size - 1] == ' ')
        decoder->text.size--;
}

bool disassembler_next(struct disassembler *decoder, struct instruction *instruction)
{
    if (!decoder->code.size)
        return false;
    size_t left = enter_region(decoder);
    *instruction = (struct instruction){.address = decoder->address};
    decoder->text.size = 0;

    struct bytes rest = {decoder->code.data, left};
    uint64_t address = decoder->address;
    if (decoder->content != CONTENT_DATA &&
        decoder->api.cs_disasm_iter(decoder->handle, &rest.data, &rest.size, &address,
                                    decoder->decoded))
        describe_decoded(decoder, instruction);
    else
        describe_data(decoder, left, instruction);
    instruction->text = buffer_string(&decoder->text);
    decoder->address += instruction->size;
    decoder->code.data += instruction->size;
    decoder->code.size -= instruction->size;
    return true;
}
