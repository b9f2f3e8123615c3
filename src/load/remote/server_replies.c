#include "load/remote/server_replies.h"

#include <inttypes.h>

#include "base/lines.h"
#include "symbols/name/demangle.h"

enum { LONGEST_PROGRAM = 4096, LONGEST_NAME_PART = 64 };

bool reply_symbol_count(struct text reply, uint64_t *count)
{
    return text_take(&reply, "num_symbols:") && text_take_u64(&reply, count);
}

/* Up to the first control character, which ends the line or the argument. */
static struct text printable_start(struct text text)
{
    size_t length = 0;
    while (length < text.length && (unsigned char)text.data[length] >= ' ')
        length++;
    return text_trim((struct text){text.data, length});
}

char *reply_program(struct text reply)
{
    struct text program = printable_start(reply);
    return program.length && program.length <= LONGEST_PROGRAM && program.data[0] != '<'
               ? string_copy_n(program.data, program.length)
               : NULL;
}

/* No mangled name holds a dash, and any other piece comes out as it went in. */
static void append_chain(struct text chain, struct buffer *table)
{
    while (chain.length) {
        const char *separator = text_find(chain, "--");
        size_t length = separator ? (size_t)(separator - chain.data) : chain.length;
        AUTO_FREE char *piece = string_copy_n(chain.data, length);
        demangle(piece, table);
        buffer_puts(table, separator ? "--" : "");
        chain = text_after(chain, separator ? length + 2 : length);
    }
}

void reply_symbols(struct text reply, struct buffer *table)
{
    for (struct lines lines = lines_of(reply); lines_next_content(&lines);) {
        struct text rest = lines.line;
        uint64_t address;
        if (!text_starts_with(rest, "0x") || !text_take_hex(&rest, &address) || !rest.length ||
            !is_blank(rest.data[0]))
            continue;
        struct text chain = printable_start(text_trim(rest));
        if (!chain.length || text_is(chain, "??"))
            continue;
        buffer_printf(table, "0x%016" PRIx64 " ", address);
        append_chain(chain, table);
        buffer_putc(table, '\n');
    }
}

void append_name_part(struct buffer *name, struct text part)
{
    for (size_t i = 0; i < MIN(part.length, LONGEST_NAME_PART); i++) {
        char c = part.data[i];
        bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        bool is_harmless = is_letter || is_digit(c) || (i && (c == '.' || c == '-'));
        buffer_add(name, is_harmless ? &c : "_", 1);
    }
}
