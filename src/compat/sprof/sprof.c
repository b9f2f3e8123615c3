/* `hotarc sprof`: glibc's sprof, without loading the library. */
#include "compat/sprof/report.h"

#include <inttypes.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "compat/sprof/options.h"
#include "load/read.h"
#include "sources/output.h"
#include "sources/source.h"
#include "symbols/binary/open.h"
#include "symbols/find/debug_files.h"
#include "symbols/find/library_search.h"

static struct error *open_library(const char *name, struct binary **library)
{
    bool is_bare = !strchr(name, '/') && access(name, F_OK) != 0;
    AUTO_FREE char *found = is_bare ? library_find(name, (struct encoding){0}, 0) : NULL;
    TRY(binary_open(found ? found : name, library));
    if ((*library)->stripped)
        debug_files_attach(*library, &(string_array){0});
    return NULL;
}

/* Where sprof looks, and then where the loader would have been told to write. */
static char *find_profile(const char *given, const struct binary *library)
{
    const char *soname = library->soname ? library->soname : path_base(library->path);
    char *name = given ? string_copy(given) : string_format("%s.profile", path_base(soname));
    if (strchr(name, '/') || strcmp(name, "-") == 0 || access(name, F_OK) == 0)
        return name;
    const char *folders[] = {"/var/tmp", getenv("LD_PROFILE_OUTPUT")};
    for (size_t i = 0; i < COUNT_OF(folders) && folders[i]; i++) {
        char *path = path_join(folders[i], name);
        if (is_regular_file(path)) {
            free(name);
            return path;
        }
        free(path);
    }
    return name;
}

/* The loader rounds the code's span out to pages, whose size only the recording machine knew. */
static bool covers_code(const struct histogram *histogram, const struct binary *library)
{
    enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 18 };
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    array_each (segment, &library->segments) {
        if (segment->executable) {
            low = MIN(low, segment->address);
            high = MAX(high, segment->address + segment->memory_size);
        }
    }
    for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 2)
        if (histogram->low == (low & -page) && histogram->high == ((high + page - 1) & -page))
            return true;
    return false;
}

static struct error *check_profile(const struct profile *profile, const struct binary *library)
{
    const struct origin *origin = &profile->origins.items[0];
    if (!(profile->traits & TRAIT_COUNTED_BY_LOADER))
        return error_create("%s: not an LD_PROFILE file of glibc; `hotarc top` reads it",
                            origin->name);
    if (profile->encoding.word_size != library->encoding.word_size ||
        profile->encoding.big_endian != library->encoding.big_endian ||
        !covers_code(&profile->histograms.items[0], library))
        return error_create("%s: recorded for another library or build than %s, whose code lies "
                            "elsewhere; delete it and record again",
                            origin->name, library->path);
    if (!profile->histograms.items[0].rate)
        return error_create("%s: the sampling rate is recorded as 0; `hotarc top` can show samples",
                            origin->name);
    return NULL;
}

static void warn_of_gaps(const struct sprof_table *table, const struct profile *profile,
                         const struct binary *library, struct warnings *warnings)
{
    if (binary_with_symbols(library)->stripped)
        warnings_add(warnings, WARN_NO_SYMBOLS,
                     "%s is stripped, so only its exported functions are shown; install its debug "
                     "symbols",
                     library->path);
    if (table->stray_ticks || table->stray_calls)
        warnings_note(warnings,
                      "%" PRIu64 " samples and %" PRIu64 " calls are in no function and are left "
                      "out of the totals; `hotarc top` shows them",
                      table->stray_ticks, table->stray_calls);
    else if (!table->ticks && !profile->arcs.count)
        warnings_add(warnings, WARN_NO_SAMPLES,
                     "the profile holds no samples and no calls; was %s used?", library->path);
}

static void write_ranges(const struct histogram *histogram, const struct binary *library,
                         struct buffer *out)
{
    buffer_puts(out, "soname: ");
    escape_plain(out, library->soname ? library->soname : "(none)");
    buffer_printf(out, "\nlow_pc = %#" PRIx64 "\nhigh_pc = %#" PRIx64 "\n", histogram->low,
                  histogram->high);
}

static struct error *run(const struct sprof_options *options, struct warnings *warnings)
{
    if (options->answer)
        return output_write_file(NULL, options->answer, strlen(options->answer));
    AUTO(progress_release) struct progress *progress = progress_create();
    progress_step(progress, "reading", 0);
    AUTO(binary_release) struct binary *library = NULL;
    TRY(open_library(options->library, &library));
    AUTO_FREE char *path = find_profile(options->profile, library);
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(read_profile(path, &(struct read_options){0}, warnings, &profile));
    TRY(check_profile(profile, library));

    AUTO(sprof_table_deinit) struct sprof_table table = {0};
    sprof_table_init(&table, profile, library);
    warn_of_gaps(&table, profile, library, warnings);
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    output.progress = progress;
    if (options->prints_ranges)
        write_ranges(&profile->histograms.items[0], library, &output.buffer);
    report_sprof(&table, options->parts, profile->histograms.items[0].rate, &output.buffer);
    return output_commit(&output);
}

static int sprof_main(int argc, char **argv)
{
    struct sprof_options options = {0};
    struct warnings warnings = {0};
    struct error *error = sprof_options_parse(argc, argv, &options);
    if (!error)
        error = run(&options, &warnings);
    return print_ending("sprof", &warnings, error, EX_USAGE, EXIT_FAILED);
}

const struct command sprof_command = {
    .name = "sprof",
    .summary = "the command line of glibc's sprof",
    .main = sprof_main,
};
