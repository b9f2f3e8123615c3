#include "reports/listing/disasm.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/files.h"
#include "reports/listing/code_batches.h"
#include "reports/short_names.h"

static struct node describe_body(const struct listing *listing, const struct code_body *body)
{
    const struct profile *profile = listing->slice->profile;
    const struct function *function = &profile->functions.items[body->function];
    return (struct node){function->name, profile->modules.items[body->module].name, function->file,
                         .symbol = function_symbol(function)};
}

static void write_source_row(struct listing *listing, const struct costed_instruction *decoded)
{
    const struct source_file *source = listing_source(listing, decoded->file);
    AUTO(buffer_deinit) struct buffer place = {0};
    buffer_putc(&place, ' ');
    escape_plain(&place, path_base(decoded->file));
    buffer_printf(&place, ":%u", decoded->line);
    if (decoded->inlined_function) {
        buffer_puts(&place, " (");
        write_short_name(&place, decoded->inlined_function, DROP_BOTH);
        buffer_putc(&place, ')');
    }
    listing_margin(listing, (struct listing_row){ROW_OF_CONTEXT});
    style_cell(listing->out, listing->report->options, STYLE_DIM, buffer_string(&place), 0);
    listing_source_line(listing, text_trim(source_file_line(source, decoded->line)), STYLE_COOL,
                        display_width(text_of(buffer_string(&place))));
}

/* Bit 0 marks an instruction that a jump reaches; bit 1 one that a later jump, a loop, reaches. */
static uint8_t *mark_jump_targets(const struct code_body *body)
{
    uint8_t *marks = allocate_zeroed(body->instructions.count, 1);
    AUTO(map_deinit) struct map positions = {0};
    for (uint32_t i = 0; i < body->instructions.count; i++)
        *map_slot(&positions, body->instructions.items[i].instruction.address) = i;
    array_each (decoded, &body->instructions) {
        const struct instruction *jump = &decoded->instruction;
        uint32_t target =
            jump->has_target && !jump->is_call ? map_get(&positions, jump->target) : NO_ID;
        if (target != NO_ID)
            marks[target] |= jump->target <= jump->address ? 2 : 1;
    }
    return marks;
}

static struct listing_row describe_instruction(const struct costed_instruction *decoded,
                                               uint32_t module)
{
    const struct instruction *instruction = &decoded->instruction;
    bool is_jump = instruction->has_target && !instruction->is_call;
    return (struct listing_row){ROW_OF_INSTRUCTION,
                                decoded->cost,
                                decoded->file,
                                decoded->host_file,
                                decoded->inlined_function,
                                decoded->target_name,
                                decoded->line,
                                decoded->host_line,
                                module,
                                instruction->address,
                                is_jump ? instruction->target : 0};
}

static void write_instruction(const struct listing *listing, uint32_t module,
                              const struct costed_instruction *decoded, int digits, uint8_t mark)
{
    static const char *const arrows[] = {" ", "↓", "↑", "↕"};
    const struct report_options *options = listing->report->options;
    struct buffer *out = listing->out;
    listing_margin(listing, describe_instruction(decoded, module));
    style_begin(out, options, STYLE_DIM);
    buffer_printf(out, "   %*" PRIx64 " %s ", digits, decoded->instruction.address, arrows[mark]);
    style_end(out, options, STYLE_DIM);
    style_cell(out, options, site_has_cost(&decoded->cost) ? STYLE_BOLD : STYLE_PLAIN,
               decoded->instruction.text, 0);
    if (decoded->target_name) {
        style_begin(out, options, STYLE_WARM);
        buffer_puts(out, " <");
        write_short_name(out, decoded->target_name, DROP_BOTH);
        buffer_putc(out, '>');
        style_end(out, options, STYLE_WARM);
    }
    buffer_putc(out, '\n');
}

static void write_body(struct listing *listing, const struct code_body *body)
{
    struct node node = describe_body(listing, body);
    listing_title(listing, node.name, &(struct cost){body->cost.self, body->cost.total});
    buffer_puts(listing->out, " · ");
    escape_plain(listing->out, node.module);
    buffer_putc(listing->out, '\n');
    array_each (decoded, &body->instructions)
        listing_measure(listing, &decoded->cost);
    listing_column_names(listing);
    style_cell(listing->out, listing->report->options, STYLE_DIM, " code", 0);
    buffer_putc(listing->out, '\n');

    AUTO_FREE uint8_t *marks = mark_jump_targets(body);
    int digits = snprintf(NULL, 0, "%" PRIx64, body->end);
    const struct costed_instruction *headed = NULL;
    array_each (decoded, &body->instructions) {
        if (decoded->file && decoded->line &&
            (!headed || headed->file != decoded->file || headed->line != decoded->line)) {
            write_source_row(listing, decoded);
            headed = decoded;
        }
        write_instruction(listing, body->module, decoded, digits,
                          marks[decoded - body->instructions.items]);
    }
}

static void yield_body(struct records *records, const struct listing *listing,
                       const struct code_body *body)
{
    struct node node = describe_body(listing, body);
    records_row(records);
    records_node(records, &node);
    records_cost(records, &(struct cost){body->cost.self, body->cost.total});
    records_inner_list(records, "instructions", 3);
    array_each (decoded, &body->instructions) {
        records_row(records);
        records_address(records, "address", decoded->instruction.address);
        records_count(records, "size", true, decoded->instruction.size);
        records_text(records, "text", decoded->instruction.text);
        records_text(records, "target", decoded->target_name);
        records_text(records, "file", decoded->file);
        records_count(records, "line", decoded->line, decoded->line);
        listing_yield_cost(records, &decoded->cost);
        records_close(records);
    }
    records_close(records);
    records_close(records);
}

static struct error *check_for_code(const struct listing *listing, const struct code_costs *code)
{
    const char *pattern = listing->report->options->pattern;
    const struct module *modules = listing->slice->profile->modules.items;
    const struct module *missing =
        code->missing_module == NO_ID ? NULL : &modules[code->missing_module];
    if (missing && !code->order.count)
        return error_create("cannot find %s, which holds the code of '%s'; give it on the command "
                            "line",
                            missing->path ? missing->path : "the program", pattern);
    if (missing && !warnings_contain(listing->report->warnings, WARN_BINARY_MISSING))
        warnings_add(listing->report->warnings, WARN_BINARY_MISSING,
                     "cannot find %s, so its code is left out; give it on the command line",
                     missing->name);
    return code->order.count ? NULL
                             : error_create("the profile has no addresses within known functions "
                                            "for '%s', so there is nothing to disassemble",
                                            pattern);
}

static struct error *check_for_bytes(const struct listing *listing, const struct code_body *body)
{
    const struct binary *binary = listing->report->bindings->of_module.items[body->module].binary;
    return body->instructions.count
               ? NULL
               : error_create("%s: holds only debug information; give the program itself too",
                              binary->path);
}

/* `records` is NULL for text. */
static struct error *write_bodies(struct listing *listing, struct code_costs *code, size_t count,
                                  struct records *records)
{
    size_t position = 0;
    for (struct ids rest = {code->order.items, count}, batch; rest.count;) {
        TRY(disassemble_batch(code, &rest, &batch));
        if (!position)
            TRY(check_for_bytes(listing, &code->list.items[batch.items[0]]));
        for (size_t i = 0; i < batch.count; i++, position++) {
            const struct code_body *body = &code->list.items[batch.items[i]];
            if (records)
                yield_body(records, listing, body);
            else
                write_body(listing, body);
        }
    }
    return NULL;
}

static struct error *find_code(const struct listing *listing, struct code_costs *code)
{
    const struct report *report = listing->report;
    AUTO_FREE bool *wanted =
        allocate_zeroed(listing->slice->profile->functions.count, sizeof(bool));
    array_each (node, &listing->matches)
        wanted[listing->slice->nodes->items[*node].function] = true;
    code_costs_init(code, listing->slice, report->bindings, report->symbols, wanted);
    code_costs_sort(code, report->options->sort);
    return check_for_code(listing, code);
}

struct error *disasm_one_function(struct listing *listing)
{
    AUTO(code_costs_deinit) struct code_costs code = {0};
    TRY(find_code(listing, &code));
    size_t count = MIN(code.order.count, LISTING_TEXT_FUNCTIONS);
    TRY(write_bodies(listing, &code, count, NULL));
    if (count < code.order.count)
        buffer_printf(listing->out, "\n  … it is also in %zu cooler functions\n",
                      code.order.count - count);
    listing_footer(listing, 0);
    return NULL;
}

struct error *report_disasm(const struct report *report, struct buffer *out)
{
    AUTO(listing_deinit) struct listing listing;
    TRY(listing_init(&listing, report, out));
    AUTO(code_costs_deinit) struct code_costs code = {0};
    TRY(find_code(&listing, &code));
    size_t count = report_row_count(report->options, code.order.count, LISTING_TEXT_FUNCTIONS);

    if (wants_records(report->options)) {
        struct records records;
        records_begin(
            &records, report, out,
            (struct records_layout){"name,module,file,line,address,self,total,calls,text,target",
                                    .detail = "instructions"});
        records_list(&records, "rows");
        TRY(write_bodies(&listing, &code, count, &records));
        records_end(&records);
    } else {
        style_heading(out, report);
        TRY(write_bodies(&listing, &code, count, NULL));
        listing_footer(&listing, code.order.count - count);
    }
    return NULL;
}
