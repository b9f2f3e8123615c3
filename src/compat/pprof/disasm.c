/* --disasm and weblist: the reports that show instructions. */
#include <inttypes.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "compat/pprof/listing.h"
#include "formats/gperftools/pprof_names.h"
#include "reports/listing/code_batches.h"

struct disassembly {
    struct pprof_listing listing;
    struct code_costs code;
    id_array bodies;
};

static void disassembly_deinit(struct disassembly *disassembly)
{
    code_costs_deinit(&disassembly->code);
    pprof_listing_deinit(&disassembly->listing);
    free(disassembly->bodies.items);
}

static int by_module_and_name(const void *context, uint32_t a, uint32_t b)
{
    const struct disassembly *disassembly = context;
    const struct code_body *left = &disassembly->code.list.items[a];
    const struct code_body *right = &disassembly->code.list.items[b];
    if (left->module != right->module)
        return COMPARE(left->module, right->module);
    int order =
        pprof_compare_functions(disassembly->listing.report, left->function, right->function);
    return order ? order : COMPARE(left->start, right->start);
}

static struct error *find_bodies(struct disassembly *disassembly, const struct pprof_report *report)
{
    struct pprof_listing *listing = &disassembly->listing;
    struct code_costs *code = &disassembly->code;
    TRY(pprof_listing_init(listing, report));
    code_costs_init(code, listing->slice, report->bindings, report->symbols, listing->wanted);
    array_each (id, &code->order)
        if (listing->wanted[code->list.items[*id].function])
            array_push(&disassembly->bodies, *id);
    sort_ids(disassembly->bodies.items, disassembly->bodies.count, by_module_and_name, disassembly);
    if (disassembly->bodies.count)
        return NULL;
    if (!report->bindings->given.count && !report->bindings->found.count)
        return error_create("disassembly needs the program; give it before the profile");
    pprof_note_no_match(report);
    return NULL;
}

typedef void body_writer(struct pprof_listing *listing, const struct code_body *body,
                         struct buffer *out);

static struct error *write_bodies(struct disassembly *disassembly, body_writer *write_one,
                                  struct buffer *out)
{
    for (struct ids rest = IDS_OF(&disassembly->bodies), batch; rest.count;) {
        TRY(disassemble_batch(&disassembly->code, &rest, &batch));
        for (size_t i = 0; i < batch.count; i++)
            write_one(&disassembly->listing, &disassembly->code.list.items[batch.items[i]], out);
    }
    return NULL;
}

/* As objdump writes it, with a target as "160f <scramble+0x2f>", but with short names. */
static void put_instruction(const struct pprof_report *report, const struct code_body *body,
                            const struct costed_instruction *costed, struct buffer *out)
{
    const struct instruction *instruction = &costed->instruction;
    const char *number = instruction->has_target ? strrchr(instruction->text, ' ') : NULL;
    bool is_inside = instruction->target >= body->start && instruction->target < body->end;
    if (number) {
        buffer_add(out, instruction->text, (size_t)(number - instruction->text));
        buffer_printf(out, " %" PRIx64, instruction->target);
    } else {
        buffer_printf(out, "%6s", instruction->text);
    }
    if (number && is_inside) {
        buffer_printf(out, " <%s", report->selection->names.short_names[body->function]);
        if (instruction->target > body->start)
            buffer_printf(out, "+0x%" PRIx64, instruction->target - body->start);
        buffer_putc(out, '>');
    } else if (costed->target_name) {
        if (instruction->operand_address)
            buffer_printf(out, "        # %" PRIx64, instruction->operand_address);
        buffer_puts(out, " <");
        pprof_short_name(text_of(costed->target_name), false, out);
        buffer_putc(out, '>');
    }
}

typedef void text_escaper(struct buffer *out, const char *string);

static void write_instruction(const struct pprof_report *report, const struct code_body *body,
                              const struct costed_instruction *costed, text_escaper *escape,
                              struct buffer *out)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    put_instruction(report, body, costed, &text);
    pprof_write_costs(report, costed->cost, out);
    buffer_printf(out, "   %8" PRIx64 ": ", costed->instruction.address);
    escape(out, buffer_string(&text));
    buffer_putc(out, '\n');
}

static void add_cost(struct site_cost *sum, const struct site_cost *more)
{
    sum->self += more->self;
    sum->total += more->total;
}

static void write_file_change(const char *recorded, struct buffer *out)
{
    enum { KEPT_LENGTH = 55, LONGEST_NAME = 57 };
    const char *name = pprof_file_name(recorded);
    size_t length = strlen(name);
    buffer_puts(out, length > LONGEST_NAME ? "-------------------- ..." : "-------------------- ");
    escape_plain(out, length > LONGEST_NAME ? name + length - KEPT_LENGTH : name);
    buffer_putc(out, '\n');
}

static void write_body(struct pprof_listing *listing, const struct code_body *body,
                       struct buffer *out)
{
    const struct pprof_report *report = listing->report;
    pprof_write_routine(report, body->function, out);
    buffer_printf(out, "\n%6s %6s %s (flat, cumulative) %s of total\n",
                  pprof_quantity(report, body->cost.self).text,
                  pprof_quantity(report, body->cost.total).text, pprof_unit(report),
                  pprof_percent(body->cost.total, report->selection->total).text);
    const char *file = NULL;
    const struct costed_instruction *items = body->instructions.items;
    for (size_t start = 0, end = 0; start < body->instructions.count; start = end) {
        struct site_cost sum = {0};
        while (end < body->instructions.count && items[end].file == items[start].file &&
               items[end].line == items[start].line)
            add_cost(&sum, &items[end++].cost);
        if (items[start].file && items[start].file != file)
            write_file_change(file = items[start].file, out);
        const struct source_file *source = source_files_get(&listing->sources, items[start].file);
        if (items[start].line && items[start].line <= source->lines.count) {
            pprof_write_costs(report, sum, out);
            buffer_printf(out, "%5u: ", items[start].line);
            escape_source(out, text_trim(source_file_line(source, items[start].line)));
            buffer_putc(out, '\n');
        }
        for (size_t i = start; i < end; i++)
            write_instruction(report, body, &items[i], escape_plain, out);
    }
}

struct error *pprof_write_disasm(const struct pprof_report *report, struct buffer *out)
{
    AUTO(disassembly_deinit) struct disassembly disassembly = {0};
    TRY(find_bodies(&disassembly, report));
    return write_bodies(&disassembly, write_body, out);
}

static void write_web_source(const struct pprof_report *report, const struct source_file *source,
                             uint32_t line, struct site_cost cost, struct buffer *out)
{
    struct text text = source_file_line(source, line);
    AUTO(buffer_deinit) struct buffer plain = {0};
    for (size_t i = 0; i < text.length; i++)
        buffer_add(&plain, text.data[i] == '\t' ? "    " : text.data + i,
                   text.data[i] == '\t' ? 4 : 1);
    pprof_write_costs(report, cost, out);
    buffer_printf(out, "%5u: ", line);
    escape_xml(out, buffer_string(&plain));
}

static int by_host_line(const void *context, uint32_t a, uint32_t b)
{
    const struct costed_instruction *items = context;
    if (items[a].host_file == items[b].host_file)
        return COMPARE(items[a].host_line, items[b].host_line);
    return strcmp(items[a].host_file ? items[a].host_file : "",
                  items[b].host_file ? items[b].host_file : "");
}

/* One source line, which opens to its instructions. */
static void write_web_line(const struct pprof_report *report, const struct code_body *body,
                           const struct source_file *source, struct ids chosen, struct buffer *out)
{
    const struct costed_instruction *items = body->instructions.items;
    struct site_cost sum = {0};
    for (size_t i = 0; i < chosen.count; i++)
        add_cost(&sum, &items[chosen.items[i]].cost);
    buffer_printf(out, "<details><summary%s>", site_has_cost(&sum) ? " class=\"hot\"" : "");
    write_web_source(report, source, items[chosen.items[0]].host_line, sum, out);
    buffer_puts(out, "</summary><pre>");
    for (size_t i = 0; i < chosen.count; i++)
        write_instruction(report, body, &items[chosen.items[i]], escape_xml, out);
    buffer_puts(out, "</pre></details>\n");
}

static void write_web_body(struct pprof_listing *listing, const struct code_body *body,
                           struct buffer *out)
{
    enum { LONGEST_GAP = 50 }; /* of lines without code that is still shown */
    const struct pprof_report *report = listing->report;
    const struct costed_instruction *items = body->instructions.items;
    size_t count = body->instructions.count;
    buffer_puts(out, "<h2>");
    escape_xml(out, listing->slice->profile->functions.items[body->function].name);
    buffer_printf(out, "</h2>\n<p>%s flat, %s cumulative %s</p>\n",
                  pprof_quantity(report, body->cost.self).text,
                  pprof_quantity(report, body->cost.total).text, pprof_unit(report));
    AUTO_FREE uint32_t *order = ids_in_order(count);
    sort_ids(order, count, by_host_line, items);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && by_host_line(items, order[start], order[end]) == 0)
            end++;
        const struct costed_instruction *first = &items[order[start]];
        const struct costed_instruction *before = start ? &items[order[start - 1]] : NULL;
        const struct source_file *source = source_files_get(&listing->sources, first->host_file);
        if (!before || before->host_file != first->host_file) {
            buffer_puts(out, "<h3>");
            escape_xml(out, first->host_file ? pprof_file_name(first->host_file) : "no source");
            buffer_puts(out, "</h3>\n");
        } else if (source->path && first->host_line - before->host_line <= LONGEST_GAP) {
            for (uint32_t line = before->host_line + 1; line < first->host_line; line++) {
                buffer_puts(out, "<div>");
                write_web_source(report, source, line, (struct site_cost){0}, out);
                buffer_puts(out, "</div>\n");
            }
        }
        write_web_line(report, body, source, (struct ids){order + start, end - start}, out);
    }
}

struct error *pprof_write_weblist(const struct pprof_report *report, struct buffer *out)
{
    AUTO(disassembly_deinit) struct disassembly disassembly = {0};
    TRY(find_bodies(&disassembly, report));
    buffer_puts(out, "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<style>\n"
                     ":root { color-scheme: light dark; font-family: sans-serif }\n"
                     "summary, div, pre { font-family: monospace; white-space: pre; margin: 0 }\n"
                     "summary { list-style: none; cursor: pointer }\n"
                     "div, pre { opacity: .65 }\n"
                     ".hot { background: #f804; font-weight: bold }\n"
                     "</style>\n<title>");
    escape_xml(out, report->program);
    buffer_puts(out, "</title>\n<p>Click a line to see its instructions.</p>\n");
    return write_bodies(&disassembly, write_web_body, out);
}
