#include "compat/gprof/options.h"

#include <demangle.h>

#include "base/files.h"
#include "compat/scanner.h"

static const char help[] =
    "Usage: hotarc gprof [OPTIONS] [PROGRAM [PROFILE...]]\n"
    "\n"
    "Prints GNU gprof's reports. The defaults are a.out and gmon.out; profiles are\n"
    "added, and - is standard input. SPEC is NAME, FILE.c, LINE, FILE:NAME or\n"
    "FILE:LINE; where it is optional, attach it, as in -pmain or --graph=main.\n"
    "\n"
    "Reports (a capital twin turns one off, or with SPEC leaves SPEC out of it):\n"
    "  -p, --flat-profile[=SPEC]        time and calls per function (-P)\n"
    "  -q, --graph[=SPEC], -B           the call graph and its index (-Q)\n"
    "  -C, --exec-counts[=SPEC]         how often functions and blocks ran (-Z)\n"
    "  -A, --annotated-source[=SPEC]    the source with those counts (-J)\n"
    "  -i, --file-info                  the records in each profile\n"
    "  -r, --function-ordering          a link order for functions\n"
    "  -R, --file-ordering MAP          the same for the files in `nm -A` output\n"
    "  -s, --sum                        write the profiles' sum to gmon.sum\n"
    "\n"
    "Analysis:\n"
    "  -l, --line                       a row for each source line\n"
    "  -a, --no-static                  charge static functions to the one before\n"
    "  -D, --ignore-non-functions       ignore local labels\n"
    "  -c, --static-call-graph          add the calls found in the machine code\n"
    "  -n, --time SPEC                  pass on only this time (-N: all but this)\n"
    "  -f SPEC, -e SPEC                 show only, or hide, these graph entries\n"
    "  -F SPEC, -E SPEC                 the same, with -n or -N\n"
    "  -k FROM/TO                       drop these arcs (-qFROM/TO keeps only them)\n"
    "  -S, --external-symbol-table FILE take symbols from nm's output\n"
    "  -O, --file-format NAME           auto, magic, bsd or 4.4bsd\n"
    "\n"
    "Layout:\n"
    "  -b, --brief                      no explanations\n"
    "  -z, --display-unused-functions   list functions that never ran\n"
    "  -T, --traditional                BSD's layout\n"
    "  -w, --width N                    the width of the index (80)\n"
    "  -L, --print-path                 whole source paths\n"
    "      --inline-file-names          a file and line after each name\n"
    "      --demangle[=STYLE], --no-demangle\n"
    "\n"
    "Annotated source:\n"
    "  -I, --directory-path DIR:DIR     where to look for it; also $GPROF_PATH\n"
    "  -x, --all-lines                  repeat a block's count on each of its lines\n"
    "  -m, --min-count N                mark counts under N with ##### (1)\n"
    "  -t, --table-length N             rows in the table of top lines (10)\n"
    "  -y, --separate-files             write FILE-ann for each file\n"
    "\n"
    "  @FILE                            read more options from FILE\n"
    "  -h, --help; -v, --version\n";

enum { DEMANGLE = 256, NO_DEMANGLE, INLINE_FILE_NAMES };

static const char letters[] =
    ":aA::bBcC::d::De:E:f:F:hiI:J::k:lLm:n:N:O:p::P::q::Q::rR:sS:t:Tvw:xyzZ::";

static const struct option long_options[] = {
    {"all-lines", no_argument, NULL, 'x'},
    {"annotated-source", optional_argument, NULL, 'A'},
    {"brief", no_argument, NULL, 'b'},
    {"debug", optional_argument, NULL, 'd'},
    {"demangle", optional_argument, NULL, DEMANGLE},
    {"directory-path", required_argument, NULL, 'I'},
    {"display-unused-functions", no_argument, NULL, 'z'},
    {"exec-counts", optional_argument, NULL, 'C'},
    {"external-symbol-table", required_argument, NULL, 'S'},
    {"file-format", required_argument, NULL, 'O'},
    {"file-info", no_argument, NULL, 'i'},
    {"file-ordering", required_argument, NULL, 'R'},
    {"flat-profile", optional_argument, NULL, 'p'},
    {"function-ordering", no_argument, NULL, 'r'},
    {"graph", optional_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    {"ignore-non-functions", no_argument, NULL, 'D'},
    {"inline-file-names", no_argument, NULL, INLINE_FILE_NAMES},
    {"line", no_argument, NULL, 'l'},
    {"min-count", required_argument, NULL, 'm'},
    {"no-annotated-source", optional_argument, NULL, 'J'},
    {"no-demangle", no_argument, NULL, NO_DEMANGLE},
    {"no-exec-counts", optional_argument, NULL, 'Z'},
    {"no-flat-profile", optional_argument, NULL, 'P'},
    {"no-graph", optional_argument, NULL, 'Q'},
    {"no-static", no_argument, NULL, 'a'},
    {"no-time", required_argument, NULL, 'N'},
    {"print-path", no_argument, NULL, 'L'},
    {"separate-files", no_argument, NULL, 'y'},
    {"static-call-graph", no_argument, NULL, 'c'},
    {"sum", no_argument, NULL, 's'},
    {"table-length", required_argument, NULL, 't'},
    {"time", required_argument, NULL, 'n'},
    {"traditional", no_argument, NULL, 'T'},
    {"version", no_argument, NULL, 'v'},
    {"width", required_argument, NULL, 'w'},
    {0},
};

/* The options that ask for an output, put a symspec on lists, or both. */
static const struct choice {
    char letter;
    unsigned output;
    unsigned lists;
    bool declines; /* without a symspec it turns the output off */
} choices[] = {
    {'p', GPROF_FLAT, SELECT_FLAT},
    {'P', GPROF_FLAT, EXCLUDED(SELECT_FLAT), true},
    {'q', GPROF_GRAPH, SELECT_GRAPH},
    {'Q', GPROF_GRAPH, EXCLUDED(SELECT_GRAPH), true},
    {'B', GPROF_GRAPH},
    {'C', GPROF_COUNTS, SELECT_COUNTS},
    {'Z', GPROF_COUNTS, EXCLUDED(SELECT_COUNTS), true},
    {'A', GPROF_SOURCE, SELECT_SOURCE},
    {'J', GPROF_SOURCE, EXCLUDED(SELECT_SOURCE), true},
    {'i', GPROF_FILE_INFO},
    {'r', GPROF_FUNCTION_ORDER},
    {'s', GPROF_SUM},
    {'f', 0, SELECT_GRAPH},
    {'e', 0, EXCLUDED(SELECT_GRAPH)},
    {'n', 0, SELECT_TIME},
    {'N', 0, EXCLUDED(SELECT_TIME)},
    {'F', 0, SELECT_GRAPH | SELECT_TIME},
    {'E', 0, EXCLUDED(SELECT_GRAPH | SELECT_TIME)},
    {'k', 0, EXCLUDED(SELECT_ARCS)},
};

static void choose(struct gprof_options *options, const struct choice *choice, const char *symspec)
{
    if (choice->declines && !symspec) {
        options->outputs &= ~choice->output;
        options->declined |= choice->output;
        return;
    }
    options->outputs |= choice->output;
    if (!symspec || !choice->lists)
        return;
    unsigned lists = choice->lists;
    if (choice->output == GPROF_GRAPH && strchr(symspec, '/'))
        lists = choice->declines ? EXCLUDED(SELECT_ARCS) : SELECT_ARCS;
    array_push(&options->request.selections, (struct gprof_selection){symspec, lists});
}

static bool *flag_for(struct gprof_options *options, int letter)
{
    const struct {
        int letter;
        bool *flag;
    } flags[] = {
        {'a', &options->request.symbols.no_statics},
        {'b', &options->style.brief},
        {'c', &options->request.static_calls},
        {'D', &options->request.symbols.only_functions},
        {'l', &options->style.by_line},
        {'L', &options->style.full_paths},
        {'T', &options->style.traditional},
        {'x', &options->annotation.all_lines},
        {'y', &options->separate_files},
        {'z', &options->style.unused},
        {NO_DEMANGLE, &options->style.mangled},
        {INLINE_FILE_NAMES, &options->style.inline_file_names},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].letter == letter)
            return flags[i].flag;
    return NULL;
}

static struct error *parse_index_width(const char *value, uint64_t *width)
{
    enum { MAX_INDEX_WIDTH = 100000 };
    TRY(parse_letter_number('w', value, width));
    *width = MIN(MAX(*width, 1), MAX_INDEX_WIDTH);
    return NULL;
}

/* As in gprof, the first letter decides. */
static struct error *parse_format(struct gprof_options *options, const char *name)
{
    if (name[0] == 'p')
        return error_usage("-O %s: read prof's mon.out with `hotarc prof`", name);
    if (!name[0] || !strchr("amb4", name[0]))
        return error_usage("-O %s: the formats are auto, magic, bsd and 4.4bsd", name);
    options->input_format = name[0] == 'm' ? "gmon" : NULL;
    options->sum_layout = name[0] == 'b' ? GMON_OLD_BSD : name[0] == '4' ? GMON_BSD44 : GMON_TAGGED;
    return NULL;
}

static struct error *parse_demangling(struct gprof_style *style, const char *name)
{
    enum demangling_styles chosen = name ? cplus_demangle_name_to_style(name) : auto_demangling;
    if (chosen == unknown_demangling)
        return error_usage("--demangle=%s: the styles are auto, none, gnu-v3, java, gnat, dlang "
                           "and rust",
                           name);
    style->mangled = chosen == no_demangling;
    style->demangling_style = style->mangled || chosen == auto_demangling ? 0 : chosen;
    return NULL;
}

static struct error *apply_other(struct gprof_options *options, int letter, const char *value,
                                 struct warnings *warnings)
{
    switch (letter) {
    case 'm':
        return parse_letter_number(letter, value, &options->annotation.min_count);
    case 't':
        return parse_letter_number(letter, value, &options->annotation.table_length);
    case 'w':
        return parse_index_width(value, &options->style.width);
    case 'O':
        return parse_format(options, value);
    case DEMANGLE:
        return parse_demangling(&options->style, value);
    case 'I':
        array_push(&options->source_paths, value);
        break;
    case 'R':
        options->outputs |= GPROF_FILE_ORDER;
        options->object_map = value;
        break;
    case 'S':
        options->symbol_list = value;
        break;
    case 'h':
        options->message = help;
        break;
    case 'v':
        options->message = "hotarc " HOTARC_VERSION ", in place of GNU gprof\n";
        break;
    default: /* -d */
        warnings_note(warnings, "-d traces gprof's internals, so it is ignored; `hotarc info` "
                                "describes a profile");
    }
    return NULL;
}

static struct error *apply(struct gprof_options *options, int letter, const char *value,
                           struct warnings *warnings)
{
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i].letter == letter) {
            choose(options, &choices[i], value);
            return NULL;
        }
    }
    bool *flag = flag_for(options, letter);
    if (!flag)
        return apply_other(options, letter, value, warnings);
    *flag = true;
    return NULL;
}

/* An @word that names no file is an ordinary word. Returns the new count in `count`. */
static struct error *expand_files(struct gprof_options *options, int *count, char **arguments)
{
    enum { MAX_OPTION_FILES = 2000, MAX_OPTION_FILE_SIZE = 64 << 20 };
    AUTO(owned_strings_deinit) string_array pending = {0};
    for (int i = *count; i--;)
        array_push(&pending, string_copy(arguments[i]));
    for (size_t files = 0; pending.count;) {
        const char *word = array_last(&pending);
        pending.count--;
        array_push(&options->words, word);
        if (word[0] != '@' || !is_regular_file(word + 1))
            continue;
        if (++files > MAX_OPTION_FILES)
            return error_usage("%s: more than %d option files; do they include each other?", word,
                               MAX_OPTION_FILES);
        AUTO(buffer_deinit) struct buffer text = {0};
        TRY(read_regular_file(word + 1, MAX_OPTION_FILE_SIZE, &text));
        free((char *)options->words.items[--options->words.count]);
        const char *first = buffer_string(&text) + strspn(buffer_string(&text), " \t\r\n");
        char **words = *first ? buildargv(first) : NULL;
        for (int i = countargv(words); i--;)
            array_push(&pending, string_copy(words[i]));
        freeargv(words);
    }
    *count = (int)options->words.count;
    array_push(&options->words, NULL);
    return NULL;
}

struct error *gprof_options_parse(struct gprof_options *options, int count, char **arguments,
                                  struct warnings *warnings)
{
    *options = (struct gprof_options){.style.width = 80,
                                      .annotation = {.min_count = 1, .table_length = 10}};
    TRY(expand_files(options, &count, arguments));
    struct scanner scanner = {count, (char **)options->words.items, letters, long_options};
    for (int letter; (letter = scanner_next(&scanner));)
        TRY(apply(options, letter, optarg, warnings));
    TRY(scanner.error);
    if ((options->outputs & GPROF_FUNCTION_ORDER) && (options->outputs & GPROF_FILE_ORDER))
        return error_usage("give either -r or -R, not both");

    const char *search_path = getenv("GPROF_PATH");
    if (search_path)
        array_push(&options->source_paths, search_path);
    scanner_take_files(&scanner, &options->program, &options->profiles);
    return NULL;
}

void gprof_options_deinit(struct gprof_options *options)
{
    free(options->request.selections.items);
    free(options->source_paths.items);
    free(options->profiles.items);
    owned_strings_deinit(&options->words);
}
