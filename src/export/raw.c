#include "export/raw.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/view/snapshot.h"
#include "base/escape.h"
#include "export/losses.h"
#include "export/names.h"
#include "formats/gperftools/cpu.h"
#include "formats/gperftools/pprof_names.h"

/* The Perl tools end a profile at address 0 and pass over those from 2^63. */
#define ADDRESS_END ((uint64_t)1 << 63)

struct raw_table {
    const struct symbolized_contents *contents;
    uint64_t *addresses; /* by location; 0 until it is in the table */
    struct map owners;   /* address to the location that has it in the table */
    uint64_t last_invented;
    uint64_t *tags; /* by function */
};

/* Without the functions' addresses, those that share a name are told apart by number. */
static void choose_tags(struct raw_table *writer)
{
    const struct profile *profile = writer->contents->profile;
    const uint64_t *starts = writer->contents->starts;
    AUTO(map_deinit) struct map first_of_name = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (starts) {
            writer->tags[id] = starts[id];
            continue;
        }
        struct text linkage_name = text_of(function->linkage_name);
        uint32_t *first = map_slot(&first_of_name, (uintptr_t)function->name);
        uint64_t tag;
        if (pprof_take_tag(&linkage_name, &tag)) {
            writer->tags[id] = tag;
        } else if (*first == NO_ID) {
            *first = id;
        } else {
            writer->tags[*first] = *first + 1;
            writer->tags[id] = id + 1;
        }
    }
}

static bool same_functions(const struct profile *profile, uint32_t a, uint32_t b)
{
    const struct location *left = &profile->locations.items[a];
    const struct location *right = &profile->locations.items[b];
    for (uint32_t i = 0; left->frame_count == right->frame_count; i++) {
        if (i == left->frame_count)
            return true;
        if (profile->frames.items[left->first_frame + i].function !=
            profile->frames.items[right->first_frame + i].function)
            break;
    }
    return false;
}

/* Lists a location's names under `address`, which must be free. */
static void write_entry(struct raw_table *writer, uint64_t address, uint32_t id, struct buffer *out)
{
    const struct profile *profile = writer->contents->profile;
    const char *const *names = writer->contents->names;
    const struct location *location = &profile->locations.items[id];
    *map_slot(&writer->owners, address) = id;
    buffer_printf(out, "0x%016" PRIx64 " ", address);
    for (uint32_t level = location->frame_count; level-- > 0;) {
        uint32_t function = profile->frames.items[location->first_frame + level].function;
        escape_plain(out, names ? names[function] : profile->functions.items[function].name);
        if (writer->tags[function] && level + 1 == location->frame_count)
            buffer_printf(out, "<%016" PRIx64 ">", writer->tags[function]);
        buffer_puts(out, level ? "--" : "\n");
    }
}

/* A location keeps its run-time address unless it has none or, after a merge, that is taken. */
static void place_location(struct raw_table *writer, uint32_t id, struct buffer *out)
{
    const struct profile *profile = writer->contents->profile;
    const struct location *location = &profile->locations.items[id];
    uint64_t address = address_adjust(location->address, location->runtime_address);
    uint32_t owner = map_get(&writer->owners, address);
    if (owner == NO_ID || !same_functions(profile, owner, id)) {
        while (address <= 1 || address >= ADDRESS_END || map_get(&writer->owners, address) != NO_ID)
            address = writer->last_invented += 16;
        write_entry(writer, address, id, out);
    }
    writer->addresses[id] = address;
}

static void write_table(struct raw_table *writer, struct buffer *out)
{
    array_each (location, &writer->contents->samples->stacks.items)
        if (!writer->addresses[*location])
            place_location(writer, *location, out);
    /* pprof looks an address up as it stands, but jeprof first subtracts 1. */
    for (uint32_t id = 0; id < writer->contents->profile->locations.count; id++)
        if (writer->addresses[id] && map_get(&writer->owners, writer->addresses[id] - 1) == NO_ID)
            write_entry(writer, writer->addresses[id] - 1, id, out);
}

static void write_records(const struct raw_table *writer, struct warnings *warnings,
                          struct buffer *out)
{
    static const uint64_t header[] = {0, 3, 0, REWRITTEN_PERIOD, 0};
    const struct samples *samples = writer->contents->samples;
    for (size_t i = 0; i < COUNT_OF(header); i++)
        buffer_binary(out, header[i], 8, false);
    size_t left_out = 0;
    for (size_t row = 0; row < samples->rows.count; row++) {
        double value = round(samples_values(samples, row)[writer->contents->metric]);
        if (!(value >= 0 && value < 0x1p63)) {
            left_out++;
            continue;
        }
        struct ids stack = samples_stack(samples, row);
        buffer_binary(out, (uint64_t)value, 8, false);
        buffer_binary(out, stack.count, 8, false);
        for (size_t i = 0; i < stack.count; i++)
            buffer_binary(out, writer->addresses[stack.items[i]], 8, false);
    }
    if (left_out)
        warnings_note(warnings,
                      "left out %zu stack%s whose value is negative or too large for a raw file; "
                      "`hotarc merge --to pprof` keeps them",
                      left_out, left_out == 1 ? "" : "s");
}

void symbolized_write(const struct symbolized_contents *contents, struct warnings *warnings,
                      struct buffer *out)
{
    const struct profile *profile = contents->profile;
    AUTO_FREE uint64_t *addresses = allocate_zeroed(profile->locations.count, sizeof *addresses);
    AUTO_FREE uint64_t *tags = allocate_zeroed(profile->functions.count, sizeof *tags);
    struct raw_table writer = {.contents = contents, .addresses = addresses, .tags = tags};
    choose_tags(&writer);

    buffer_puts(out, "--- symbol\nbinary=");
    escape_plain(out, contents->program ? contents->program : profile_title(profile));
    buffer_putc(out, '\n');
    write_table(&writer, out);
    buffer_puts(out, "---\n--- profile\n");
    write_records(&writer, warnings, out);
    map_deinit(&writer.owners);
}

/* The format calls its values samples, whatever they are. */
static struct error *export_raw(const struct export_job *job, struct buffer *out)
{
    const struct slice *slice = job->slice;
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(snapshot_create(slice, SNAPSHOT_STACKS, &profile));
    uint32_t counts = profile_find_metric(profile, "samples");
    if (!job->metric_was_chosen && counts != NO_ID)
        profile->default_metric = counts;
    name_for_export(profile, slice->view->options.keep_clones ? NAMING_KEEP_CLONES : 0);
    samples_round(&profile->samples);
    note_losses(job, profile, "raw",
                LOSS_UNIT | LOSS_ESTIMATE_MARK | (LOSSES_OF_PLAIN_STACKS & ~LOSS_INLINING));
    struct symbolized_contents contents = {
        .profile = profile,
        .samples = &profile->samples,
        .metric = profile->default_metric,
        .program = profile_main_module(profile) == NO_ID ? "program" : NULL};
    symbolized_write(&contents, job->warnings, out);
    return NULL;
}

const struct writer raw_writer = {"raw", export_raw, {"*.raw"}, .is_binary = true};
