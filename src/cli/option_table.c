/* The options that commands share. */
#include "cli/options.h"

static struct error *parse_unit(const char *value, void *field)
{
    const struct unit_name *unit = unit_named(text_of(value));
    *(const struct unit_name **)field = unit;
    return unit || strcmp(value, "auto") == 0
               ? NULL
               : error_usage("choose one of auto, ns, us, ms, s, min, h, B, KiB, MiB, GiB, TiB");
}

static struct error *parse_input_format(const char *value, void *field)
{
    *(const char **)field = value;
    if (format_named(value))
        return NULL;
    AUTO(buffer_deinit) struct buffer names = {0};
    for (size_t i = 0; format_at(i); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", format_at(i)->name);
    return error_usage("choose one of %s", buffer_string(&names));
}

static struct error *parse_max_size(const char *value, void *field)
{
    TRY(parse_byte_size(value, field));
    return *(uint64_t *)field ? NULL : error_usage("give a size above 0");
}

static const char *const formats[] = {"text", "json", "csv", NULL};
static const char *const orders[] = {"", "self", "total", "calls", "name", NULL};
static const char *const granularities[] = {"function", "line", "file",    "module", "address",
                                            "thread",   "pool", "process", NULL};
static const char *const color_choices[] = {"auto", "always", "never", NULL};

/* clang-format off */
const struct option_group output_options = {.title = "Output", .options = (const struct option_spec[]){
    {"output", 'o', OPTION_STRING, IN_REQUEST(output), "FILE", .help = "write here; an old file is replaced only on success"},
    {"unit", 0, OPTION_CUSTOM, IN_REQUEST(report.unit), "UNIT", .help = "show every value in one unit, such as ms or MiB", .parse = parse_unit},
    {"color", 0, OPTION_CHOICE, IN_REQUEST(color), "WHEN", .help = "use colour", .choices = color_choices, .alias = "colour"},
    {"no-pager", 0, OPTION_FLAG, IN_REQUEST(no_pager), .help = "write a long report straight to the terminal"},
    {"strict", 0, OPTION_FLAG, IN_REQUEST(strict), .help = "exit with 1 if there is any warning"},
    {0},
}};

const struct option_group table_options = {.title = "Table", .options = (const struct option_spec[]){
    {"rows", 'n', OPTION_COUNT, IN_REQUEST(report.rows), "ROWS", .help = "show this many rows; 0 shows all"},
    {"sort", 0, OPTION_CHOICE, IN_REQUEST(report.sort), "KEY", .help = "order of the rows", .choices = orders},
    {"format", 0, OPTION_CHOICE, IN_REQUEST(report.format), "FORMAT", .help = "form of the output", .choices = formats},
    {0},
}};

const struct option_group view_options = {.title = "What to count", .options = (const struct option_spec[]){
    {"metric", 0, OPTION_STRING, IN_REQUEST(metric), "NAME", .help = "the value to show, such as samples or alloc_space", .alias = "sample-index"},
    {"by", 0, OPTION_CHOICE, IN_REQUEST(view.granularity), "WHAT", .help = "what one row stands for", .choices = granularities},
    {"base", 0, OPTION_LIST, IN_REQUEST(load.bases), "FILE", .help = "subtract this profile"},
    {"drop-negative", 0, OPTION_FLAG, IN_REQUEST(load.drop_negative), .help = "with --base, leave out the stacks that shrank"},
    {"mean", 0, OPTION_FLAG, IN_REQUEST(view.mean), .help = "divide by the count, as for delay per contention"},
    {"no-inlines", 0, OPTION_FLAG, IN_REQUEST(view.no_inlines), .help = "charge inlined code to the function that holds it", .alias = "noinlines"},
    {"keep-clones", 0, OPTION_FLAG, IN_REQUEST(view.keep_clones), .help = "keep f.part.0 and f.cold apart from f"},
    {"blame-user-code", 0, OPTION_FLAG, IN_REQUEST(view.blame_user_code), .help = "charge library and system code to your nearest frame"},
    {"keep-wrappers", 0, OPTION_FLAG, IN_REQUEST(keep_wrappers), .help = "in a heap, leave memory with containers and strdup"},
    {"all-frames", 0, OPTION_FLAG, IN_REQUEST(load.all_frames), .help = "keep the allocator's and profiler's own frames"},
    {"label-root", 0, OPTION_STRING, IN_REQUEST(label_roots), "KEYS", .help = "add these labels as outermost frames", .alias = "tagroot"},
    {0},
}};

const struct option_group filter_options = {.title = "Filters (names of functions, files and modules, or Perl patterns over them)", .options = (const struct option_spec[]){
    {"focus", 0, OPTION_STRING, IN_REQUEST(view.focus), "RE", .help = "keep only stacks with a matching frame"},
    {"ignore", 0, OPTION_STRING, IN_REQUEST(view.ignore), "RE", .help = "discard stacks with a matching frame"},
    {"hide", 0, OPTION_STRING, IN_REQUEST(view.hide), "RE", .help = "remove matching frames; callers take their cost"},
    {"show", 0, OPTION_STRING, IN_REQUEST(view.show), "RE", .help = "remove all other frames"},
    {"show-from", 0, OPTION_STRING, IN_REQUEST(view.show_from), "RE", .help = "start each stack at its outermost match"},
    {"prune-from", 0, OPTION_STRING, IN_REQUEST(view.prune_from), "RE", .help = "end each stack at its innermost match"},
    {"time", 0, OPTION_STRING, IN_REQUEST(time), "A..B", .help = "keep this part of the run: 2..3.5, 250ms..1s, ..10"},
    {"label", 0, OPTION_LIST, IN_REQUEST(view.label_focus), "KEY=VALUE", .help = "keep samples by label: job=a,b or bytes=4kb:1mb", .alias = "tagfocus"},
    {"ignore-label", 0, OPTION_LIST, IN_REQUEST(view.label_ignore), "KEY=VALUE", .help = "discard samples by label", .alias = "tagignore"},
    {0},
}};

const struct option_group input_options = {.title = "Inputs and symbols", .options = (const struct option_spec[]){
    {"files-from", 0, OPTION_STRING, IN_REQUEST(load.files_from), "FILE", .help = "read more inputs from this list, one a line"},
    {"keep-going", 0, OPTION_FLAG, IN_REQUEST(load.keep_going), .help = "skip a damaged profile, with a warning"},
    {"input-format", 0, OPTION_CUSTOM, IN_REQUEST(load.read.format), "NAME", .help = "read profiles as this format", .parse = parse_input_format},
    {"max-size", 0, OPTION_CUSTOM, IN_REQUEST(load.read.max_size), "SIZE", .help = "largest input, decompressed (8G; a stream 64G); lifts the memory budget", .parse = parse_max_size},
    {"sysroot", 0, OPTION_LIST, IN_REQUEST(load.symbols.sysroots), "DIR", .help = "look for the recorded paths under this folder"},
    {"debug-dir", 0, OPTION_LIST, IN_REQUEST(load.symbols.debug_directories), "DIR", .help = "look for programs and debug files here"},
    {"source-map", 0, OPTION_LIST, IN_REQUEST(report.source_maps), "OLD=NEW", .help = "sources recorded under OLD are now under NEW"},
    {"jobs", 'j', OPTION_COUNT, IN_REQUEST(load.jobs), "N", .help = "use this many threads (default: all cores)"},
    {0},
}};

const struct option_group remote_options = {.title = "Fetching from a URL", .options = (const struct option_spec[]){
    {"seconds", 0, OPTION_COUNT, IN_REQUEST(load.remote.seconds), "N", .help = "length of a CPU profile (default 30)"},
    {"timeout", 0, OPTION_COUNT, IN_REQUEST(load.remote.timeout), "SECONDS", .help = "give up on a server after this long"},
    {"save-dir", 0, OPTION_STRING, IN_REQUEST(load.remote.save_directory), "DIR", .help = "keep fetched profiles here"},
    {"tls-cert", 0, OPTION_STRING, IN_REQUEST(load.remote.certificate), "FILE", .help = "client certificate"},
    {"tls-key", 0, OPTION_STRING, IN_REQUEST(load.remote.key), "FILE", .help = "its private key"},
    {"tls-ca", 0, OPTION_STRING, IN_REQUEST(load.remote.authority), "FILE", .help = "trust this certificate authority"},
    {0},
}};
/* clang-format on */
