#include "compat/pprof/options.h"

#include <strings.h>
#include <unistd.h>

enum value_kind { HEADING, SWITCH, STRING, STRINGS, WHOLE_NUMBER, SIGNED_NUMBER, FRACTION };

struct perl_option {
    const char *name;
    enum value_kind kind;
    size_t offset;
    const char *value_name;
    const char *help;
    enum pprof_tool only_in; /* 0 for both */
};

#define AT(field) offsetof(struct pprof_options, field)
#define FLAG(name, field, ...)                     \
    {                                              \
        name, SWITCH, AT(field), NULL, __VA_ARGS__ \
    }

static const struct perl_option table[] = {
    {.help = "Output (the default is the shell on a terminal, else --text)"},
    FLAG("text", modes[PPROF_TEXT], "a table of flat and cumulative values"),
    {"list", STRING, AT(list), "RE", "the source of matching functions, with values"},
    {"disasm", STRING, AT(disasm), "RE", "their instructions, with values"},
    FLAG("callgrind", modes[PPROF_CALLGRIND], "a file for KCachegrind"),
    FLAG("collapsed", modes[PPROF_COLLAPSED], "folded stacks, for a flame graph"),
    FLAG("raw", modes[PPROF_RAW], "a profile that carries its own names"),
    FLAG("dot", modes[PPROF_DOT], "the call graph for Graphviz"),
    FLAG("ps", modes[PPROF_PS], "the call graph as PostScript"),
    FLAG("pdf", modes[PPROF_PDF], "as PDF"),
    FLAG("svg", modes[PPROF_SVG], "as SVG"),
    FLAG("gif", modes[PPROF_GIF], "as GIF"),
    FLAG("gv", modes[MODE_GV], "show the call graph in gv"),
    FLAG("evince", modes[MODE_EVINCE], "in Evince"),
    FLAG("web", modes[MODE_WEB], "in a browser"),
    FLAG("symbols", modes[MODE_SYMBOLS], "name the addresses on standard input"),
    FLAG("interactive", modes[MODE_INTERACTIVE], "start the shell"),

    {.help = "What a row or node stands for"},
    FLAG("functions", granularities[PPROF_FUNCTIONS], "a function (the default)"),
    FLAG("lines", granularities[PPROF_LINES], "a source line"),
    FLAG("files", granularities[PPROF_FILES], "a source file"),
    FLAG("addresses", granularities[PPROF_ADDRESSES], "an instruction"),

    {.help = "What is counted"},
    FLAG("inuse_space", heap_values[PPROF_INUSE_SPACE], "heap: memory in use (the default)"),
    FLAG("inuse_objects", heap_values[PPROF_INUSE_OBJECTS], "heap: objects in use"),
    FLAG("alloc_space", heap_values[PPROF_ALLOC_SPACE], "heap: memory ever allocated"),
    FLAG("alloc_objects", heap_values[PPROF_ALLOC_OBJECTS], "heap: objects ever allocated"),
    FLAG("show_bytes", job.layout.show_bytes, "bytes rather than MB"),
    FLAG("total_delay", lock_values[PPROF_TOTAL_DELAY], "contention: time waited (the default)"),
    FLAG("contentions", lock_values[PPROF_CONTENTIONS], "contention: the number of waits"),
    FLAG("mean_delay", lock_values[PPROF_MEAN_DELAY], "contention: time per wait"),

    {.help = "Which samples count"},
    {"base", STRING, AT(base), "PROFILE", "subtract this profile"},
    FLAG("drop_negative", job.choice.drop_negative, "then leave out the stacks that shrank"),
    {"focus", STRING, AT(job.choice.focus), "RE", "only stacks with a matching frame"},
    {"ignore", STRING, AT(job.choice.ignore), "RE", "no stacks with a matching frame"},
    {"retain", STRING, AT(job.choice.retain), "RE", "only matching frames", TOOL_JEPROF},
    {"exclude", STRING, AT(job.choice.exclude), "RE", "no matching frames", TOOL_JEPROF},
    {"thread", STRING, AT(job.choice.thread), "N", "one thread, or * for each", TOOL_JEPROF},
    FLAG("no-auto-signal-frm", load.keep_signal_frames, "keep the profiler's own frames",
         TOOL_PPROF),

    {.help = "Display"},
    FLAG("cum", job.layout.cumulative, "sort by cumulative value"),
    FLAG("stacks", job.stacks, "with --text, list the stacks too", TOOL_PPROF),
    FLAG("show_addresses", job.layout.show_addresses, "add addresses to names", TOOL_PPROF),
    FLAG("no_strip_temp", job.choice.keep_templates, "keep template arguments", TOOL_PPROF),
    {"nodecount", WHOLE_NUMBER, AT(job.layout.node_count), "N", "draw at most N nodes (80)"},
    {"nodefraction", FRACTION, AT(job.layout.node_fraction), "F",
     "drop nodes up to this share of the total (0.005)"},
    {"edgefraction", FRACTION, AT(job.layout.edge_fraction), "F", "the same for edges (0.001)"},
    {"maxdegree", WHOLE_NUMBER, AT(job.layout.max_degree), "N", "edges into or out of a node (8)"},
    FLAG("heapcheck", job.layout.heap_check, "fill the nodes that allocate"),
    {"scale", SIGNED_NUMBER, AT(scale), "N", "gv's magnification (0)"},

    {.help = "Inputs"},
    {"add_lib", STRINGS, AT(load.libraries), "FILE", "a library at its link-time addresses"},
    {"lib_prefix", STRING, AT(library_prefixes), "DIR,...", "where to look for libraries"},
    {"seconds", WHOLE_NUMBER, AT(seconds), "N", "the length of a remote CPU profile (30)"},

    {.help = "Other"},
    FLAG("help", help, "show this"),
    FLAG("version", version, "show the version"),
    FLAG("test", self_test, "say that there is no self-test, and succeed"),

    {.help = "Accepted without effect"},
    {"tools", STRING, AT(unused.string), "LIST", "binutils is not used"},
    FLAG("debug-syms-by-id", unused.flag, "build IDs are always used", TOOL_JEPROF),
    FLAG("debug", unused.flag, "there is no script to trace"),
    {"test_stride", WHOLE_NUMBER, AT(unused.count), "N", "files are read whole"},
};

static bool is_offered(const struct perl_option *option, enum pprof_tool tool)
{
    return option->kind != HEADING && (!option->only_in || option->only_in == tool);
}

struct match {
    const struct perl_option *option;
    bool negated;
};

static struct error *find_option(enum pprof_tool tool, struct text typed, struct match *found)
{
    static const char *const negations[] = {"", "no", "no-"};
    AUTO(buffer_deinit) struct buffer candidates = {0};
    size_t count = 0;
    for (const struct perl_option *option = table; option < table + COUNT_OF(table); option++) {
        size_t forms = !is_offered(option, tool) ? 0 : option->kind == SWITCH ? 3 : 1;
        for (size_t form = 0; form < forms; form++) {
            AUTO_FREE char *name = string_format("%s%s", negations[form], option->name);
            if (strncasecmp(name, typed.data, typed.length) != 0)
                continue;
            bool is_same = count && found->option == option && found->negated == (form > 0);
            *found = (struct match){option, form > 0};
            if (strlen(name) == typed.length)
                return NULL;
            if (!is_same)
                buffer_printf(&candidates, count++ ? ", %s" : "%s", name);
        }
    }
    if (!count || !typed.length)
        return error_usage("Unknown option: %.*s", TEXT_ARGS(typed));
    return count == 1 ? NULL
                      : error_usage("Option %.*s is ambiguous (%s)", TEXT_ARGS(typed),
                                    buffer_string(&candidates));
}

static struct error *store_value(const struct perl_option *option, const char *value, void *field)
{
    struct text text = text_of(value);
    int64_t number;
    if (option->kind == STRING) {
        *(const char **)field = *value ? value : NULL;
    } else if (option->kind == STRINGS) {
        if (*value)
            array_push((string_array *)field, value);
    } else if (option->kind == FRACTION) {
        if (!text_take_double(&text, field) || text.length)
            return error_usage("--%s needs a number, not '%s'", option->name, value);
    } else {
        text_take(&text, "+");
        if (!text_take_i64(&text, &number) || text.length)
            return error_usage("--%s needs a whole number, not '%s'", option->name, value);
        if (option->kind == SIGNED_NUMBER)
            *(int64_t *)field = number;
        else
            *(size_t *)field = (size_t)MAX(number, 0);
    }
    return NULL;
}

/* Takes the option at `*position`, and its value. */
static struct error *take_option(struct pprof_options *options, int count, char *const *arguments,
                                 int *position)
{
    const char *word = arguments[*position];
    const char *typed = word + (word[1] == '-' ? 2 : 1);
    const char *equals = strchr(typed, '=');
    struct match match = {0};
    TRY(find_option(options->tool, equals ? text_between(typed, equals) : text_of(typed), &match));
    void *field = (char *)options + match.option->offset;
    if (match.option->kind == SWITCH) {
        *(bool *)field = !match.negated;
        return equals ? error_usage("Option %s does not take an argument", match.option->name)
                      : NULL;
    }
    if (!equals && *position + 1 == count)
        return error_usage("Option %s requires an argument", match.option->name);
    return store_value(match.option, equals ? equals + 1 : arguments[++*position], field);
}

/* The position of the first flag that is set, or else `otherwise`. */
static int first_set(const bool *flags, size_t count, int otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (flags[i])
            return (int)i;
    return otherwise;
}

static struct error *check_only_one(const bool *flags, size_t count, const char *what)
{
    size_t set = 0;
    for (size_t i = 0; i < count; i++)
        set += flags[i];
    return set > 1 ? error_usage("Only specify one %s", what) : NULL;
}

#define FLAGS(array) (array), COUNT_OF(array)

static struct error *settle(struct pprof_options *options)
{
    struct pprof_job *job = &options->job;
    options->modes[PPROF_LIST] = options->list != NULL;
    options->modes[PPROF_DISASM] = options->disasm != NULL;
    job->pattern = options->list ? options->list : options->disasm;
    TRY(check_only_one(FLAGS(options->modes), "output mode"));
    TRY(check_only_one(FLAGS(options->granularities), "output granularity"));
    TRY(check_only_one(FLAGS(options->heap_values), "heap-profiling mode"));

    int usual_mode = isatty(STDOUT_FILENO) ? (int)MODE_INTERACTIVE : (int)PPROF_TEXT;
    options->mode = first_set(FLAGS(options->modes), usual_mode);
    job->layout.granularity = first_set(FLAGS(options->granularities), PPROF_FUNCTIONS);
    job->choice.heap_value = first_set(FLAGS(options->heap_values), PPROF_INUSE_SPACE);
    job->choice.lock_value = first_set(FLAGS(options->lock_values), PPROF_TOTAL_DELAY);
    return NULL;
}

struct error *pprof_options_parse(struct pprof_options *options, enum pprof_tool tool, int count,
                                  char *const *arguments)
{
    *options = (struct pprof_options){
        .tool = tool,
        .job.layout = {.node_count = 80,
                       .max_degree = 8,
                       .node_fraction = .005,
                       .edge_fraction = .001},
    };
    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        const char *word = arguments[i];
        if (only_operands || word[0] != '-' || !word[1])
            array_push(&options->operands, word);
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else
            TRY(take_option(options, count, arguments, &i));
    }
    return settle(options);
}

void pprof_options_deinit(struct pprof_options *options)
{
    free(options->operands.items);
    free(options->load.libraries.items);
}

void pprof_write_help(enum pprof_tool tool, struct buffer *out)
{
    const char *name = pprof_tool_name(tool);
    buffer_printf(out,
                  "Usage: %s [OPTIONS] [PROGRAM] PROFILE...\n"
                  "       %s [OPTIONS] [PROGRAM] HOST:PORT[/pprof/PAGE]...\n"
                  "       %s --symbols PROGRAM\n\n"
                  "hotarc with the command line and report layouts of the Perl %s.\n",
                  name, name, name, name);
    for (const struct perl_option *option = table; option < table + COUNT_OF(table); option++) {
        if (option->kind == HEADING)
            buffer_printf(out, "\n%s:\n", option->help);
        if (!is_offered(option, tool))
            continue;
        AUTO_FREE char *usage = string_format("%s%s%s", option->name, option->value_name ? "=" : "",
                                              option->value_name ? option->value_name : "");
        buffer_printf(out, "  --%-20s %s\n", usage, option->help);
    }
    const char *prefix = tool == TOOL_JEPROF ? "JEPROF" : "PPROF";
    buffer_printf(out,
                  "\nFetched profiles are kept in $%s_TMPDIR, or else in ~/%s.\n"
                  "$%s_TOOLS has no effect.\n",
                  prefix, name, prefix);
}
