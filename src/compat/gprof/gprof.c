/* `hotarc gprof`: GNU gprof's command line, reports and exit statuses. */
#include "analysis/code/source_files.h"
#include "base/escape.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "compat/gprof/options.h"
#include "compat/gprof/orders.h"
#include "formats/gmon/gmon.h"
#include "load/read.h"
#include "load/stages.h"
#include "sources/output.h"
#include "sources/source.h"
#include "symbols/binary/open.h"
#include "symbols/find/debug_files.h"

struct gprof_session {
    struct gprof_options options;
    struct load_options loading;
    struct warnings warnings;
    struct draft draft;
    struct profile *profile; /* the draft's sum: gprof has its own rules for names */
    struct gprof_analysis analysis;
    struct output output;
    bool has_printed, has_annotated;
};

static void session_deinit(struct gprof_session *session)
{
    output_deinit(&session->output);
    gprof_analysis_deinit(&session->analysis);
    draft_deinit(&session->draft);
    gprof_options_deinit(&session->options);
}

/* Reports are separated by form feeds. */
static struct buffer *begin_report(struct gprof_session *session)
{
    if (session->has_printed)
        buffer_puts(&session->output.buffer, "\f\n");
    session->has_printed = true;
    return &session->output.buffer;
}

static struct text text_in(struct buffer *buffer)
{
    return (struct text){buffer_string(buffer), buffer->size};
}

static struct error *write_file_info(struct gprof_session *session, const char *path)
{
    static const char *const kinds[] = {"histogram", "call-graph", "basic-block count"};
    AUTO(stream_deinit) struct stream stream = {.fd = -1};
    struct input input;
    TRY(read_input(path, &session->loading.read, &session->warnings, &stream, &input));
    AUTO(profile_release) struct profile *profile = profile_create();
    TRY(format_read(&input, profile));
    if (profile->evidence != EVIDENCE_COUNTED_ARCS)
        return error_create("%s: not a gmon.out; `hotarc info` describes it", input.name);

    struct gmon_census census = gmon_count_records(&input, profile);
    struct buffer *out = &session->output.buffer;
    buffer_puts(out, "File `");
    escape_plain(out, path);
    buffer_printf(out, "' (version %u) contains:\n", census.version);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        buffer_printf(out, "\t%zu %s record%s\n", census.records[i], kinds[i],
                      census.records[i] == 1 ? "" : "s");
    session->has_printed = true;
    return NULL;
}

static struct error *write_all_file_info(struct gprof_session *session)
{
    const struct gprof_options *options = &session->options;
    AUTO(binary_release) struct binary *program = NULL;
    TRY(binary_open(options->program, &program));
    session->loading.read.encoding = program->encoding;
    array_each (path, &options->profiles) {
        if (strcmp(*path, "-") == 0 && options->outputs != GPROF_FILE_INFO)
            return error_usage("-i uses up standard input; ask for the other reports separately");
        TRY(write_file_info(session, *path));
    }
    return NULL;
}

static struct error *load_profiles(struct gprof_session *session)
{
    struct inputs inputs = {.programs = {&session->options.program, 1},
                            .profiles = session->options.profiles};
    TRY(draft_read(&session->draft, &inputs, &session->loading, &session->warnings));
    TRY(batches_join(&session->draft.batches, &session->warnings));
    session->profile = session->draft.batches.list.items[0].profile;
    debug_files_attach(session->draft.programs.given.items[0], &(string_array){0});
    const struct profile *profile = session->profile;
    if (profile->evidence != EVIDENCE_COUNTED_ARCS || profile->modules.count != 1 ||
        profile->samples.rows.count)
        return error_create("%s: this is a %s profile, not one program's gmon.out; `hotarc top` "
                            "and `hotarc callgraph` read it",
                            profile->origins.items[0].name, profile->origins.items[0].format);
    return NULL;
}

/* Settles which reports to print, now that it is known what the profile holds. */
static struct error *choose_outputs(struct gprof_session *session)
{
    struct gprof_options *options = &session->options;
    const struct profile *profile = session->profile;
    const char *name = profile->origins.items[0].name;
    unsigned possible =
        (profile->histograms.count ? GPROF_FLAT : 0) | (profile->arcs.count ? GPROF_GRAPH : 0);
    if (!options->outputs)
        options->outputs = (possible ? possible : GPROF_COUNTS) & ~options->declined;
    if (options->outputs & ~possible & GPROF_FLAT)
        return error_create("%s: there is no histogram, which a flat profile needs", name);
    if (options->outputs & ~possible & GPROF_GRAPH)
        return error_create("%s: there are no call counts, which a call graph needs; compile, not "
                            "only link, with -pg",
                            name);

    bool has_ticks = false;
    array_each (histogram, &profile->histograms)
        has_ticks |= histogram->bins.count > 0;
    if (!has_ticks && !profile->arcs.count && !profile->blocks.count)
        warnings_add(&session->warnings, WARN_NO_SAMPLES,
                     "%s holds neither samples nor calls; compile and link with -pg, and let the "
                     "program run longer",
                     name);
    else if (!has_ticks && (options->outputs & (GPROF_FLAT | GPROF_GRAPH)))
        warnings_add(&session->warnings, WARN_NO_SAMPLES,
                     "%s holds no samples: the program ran too briefly, or mostly waited or ran in "
                     "libraries; the call counts are still right",
                     name);
    return NULL;
}

static struct error *analyze(struct gprof_session *session)
{
    struct gprof_options *options = &session->options;
    struct gprof_symbol_options *symbols = &options->request.symbols;
    /* gprof sums line by line, and so shows any report that comes with a sum that way. */
    if ((options->outputs & GPROF_SUM) && (options->outputs & ~(GPROF_SUM | GPROF_FILE_INFO)))
        options->style.by_line = true;
    options->request.policy.skips_numbering =
        !(options->outputs & GPROF_GRAPH) && !options->style.traditional;
    symbols->by_line = options->style.by_line;
    if (options->style.inline_file_names || (options->outputs & (GPROF_COUNTS | GPROF_SOURCE)))
        symbols->positions = POSITIONS_ALL;
    else if ((options->outputs & GPROF_GRAPH) && !options->style.traditional)
        symbols->positions = POSITIONS_OF_STATICS;

    AUTO(buffer_deinit) struct buffer list = {0};
    if (options->symbol_list) {
        TRY(source_read(options->symbol_list, DEFAULT_MAX_INPUT_SIZE, &list));
        symbols->listed = text_in(&list);
    }
    const struct binary *program = session->draft.programs.given.items[0];

    struct profile *profile = session->profile;
    TRY(gprof_analyze(&session->analysis, profile, program, &options->request, &session->warnings));
    if (!(options->outputs & GPROF_SUM)) { /* they would be a fifth of the peak */
        free(profile->locations.items);
        memset(&profile->locations, 0, sizeof profile->locations);
    }
    routines_analyze(&session->analysis.graph, &options->request.policy);
    return NULL;
}

/* Without the arcs that the selections drop. */
static struct error *write_sum(const struct gprof_session *session)
{
    struct profile *profile = session->profile;
    size_t kept = 0;
    for (size_t id = 0; id < profile->arcs.count; id++)
        if (!session->analysis.is_arc_dropped[id])
            profile->arcs.items[kept++] = profile->arcs.items[id];
    profile->arcs.count = kept;
    AUTO(output_deinit) struct output sum = {0};
    TRY(output_open(&sum, "gmon.sum"));
    TRY(error_prefix(write_gmon(session->profile, session->options.sum_layout, &sum.buffer),
                     "gmon.sum"));
    return output_commit(&sum);
}

static void write_tables(struct gprof_session *session)
{
    const struct gprof_options *options = &session->options;
    AUTO(gprof_report_deinit) struct gprof_report report = {&session->analysis, &options->style};
    bool has_graph = options->outputs & GPROF_GRAPH;
    if (has_graph && options->style.traditional)
        write_gprof_graph(&report, begin_report(session));
    if (options->outputs & GPROF_FLAT)
        write_gprof_flat(&report, begin_report(session));
    if (has_graph && !options->style.traditional)
        write_gprof_graph(&report, begin_report(session));
    if (has_graph)
        write_gprof_index(&report, begin_report(session));
}

static struct error *annotate_file(struct gprof_session *session, const char *path,
                                   struct ids routines, const struct source_file *file)
{
    const struct annotation_style *style = &session->options.annotation;
    struct text source = {file->contents.data, file->contents.size};
    if (!session->options.separate_files) {
        buffer_repeat(&session->output.buffer, '\n', session->has_annotated);
        session->has_annotated = true;
        struct buffer *out = begin_report(session);
        buffer_puts(out, "*** File ");
        escape_plain(out, path);
        buffer_puts(out, ":\n");
        write_annotated_source(&session->analysis, routines, source, style, out);
        return NULL;
    }
    AUTO_FREE char *name = string_format("%s-ann", path_base(path));
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, name));
    write_annotated_source(&session->analysis, routines, source, style, &output.buffer);
    return output_commit(&output);
}

static struct error *write_sources(struct gprof_session *session)
{
    static const string_array no_maps;
    AUTO(source_files_deinit) struct source_files sources = {.maps = &no_maps};
    array_push(&sources.folders, string_copy("."));
    array_each (list, &session->options.source_paths) {
        for (struct text rest = text_of(*list); rest.length;) {
            struct text folder = text_take_until(&rest, ':');
            array_push(&sources.folders, string_copy_n(folder.data, folder.length));
        }
    }

    const string_array *paths = &session->analysis.symbols.files;
    if (!paths->count)
        warnings_note(&session->warnings, "%s names no source files; build it with -g",
                      session->options.program);
    AUTO(groups_deinit) struct groups of_file;
    group_annotated_routines(&session->analysis, &of_file);
    for (uint32_t i = (uint32_t)paths->count; i--;) {
        struct ids routines = groups_get(&of_file, i);
        if (!routines.count ||
            !(session->options.style.unused || any_called(&session->analysis, routines)))
            continue;
        const struct source_file *file = source_files_get(&sources, paths->items[i]);
        if (file->path)
            TRY(annotate_file(session, paths->items[i], routines, file));
        else
            warnings_note(&session->warnings, "%s %s; name its folder with -I", paths->items[i],
                          file->problem);
    }
    return NULL;
}

static struct error *write_reports(struct gprof_session *session)
{
    const struct gprof_options *options = &session->options;
    const struct routine_graph *graph = &session->analysis.graph;
    if (options->outputs & GPROF_SUM)
        TRY(write_sum(session));
    write_tables(session);
    if (options->outputs & GPROF_COUNTS)
        write_execution_counts(&session->analysis, options->style.unused, begin_report(session));
    if (options->outputs & GPROF_SOURCE)
        TRY(write_sources(session));
    if (options->outputs & GPROF_FUNCTION_ORDER)
        write_function_order(graph, &session->output.buffer);
    if (!(options->outputs & GPROF_FILE_ORDER))
        return NULL;
    AUTO(buffer_deinit) struct buffer map = {0};
    TRY(source_read(options->object_map, DEFAULT_MAX_INPUT_SIZE, &map));
    return error_prefix(write_file_order(graph, text_in(&map), &session->output.buffer), "%s",
                        options->object_map);
}

static struct error *run(struct gprof_session *session, int count, char **arguments)
{
    struct gprof_options *options = &session->options;
    TRY(gprof_options_parse(options, count, arguments, &session->warnings));
    if (options->message)
        return output_write_file(NULL, options->message, strlen(options->message));
    session->loading =
        (struct load_options){.read.format = options->input_format, .progress = progress_create()};
    TRY(output_open(&session->output, NULL));
    session->output.progress = session->loading.progress;
    if (options->outputs & GPROF_FILE_INFO)
        TRY(write_all_file_info(session));
    if (options->outputs != GPROF_FILE_INFO) {
        TRY(load_profiles(session));
        TRY(choose_outputs(session));
        progress_step(session->loading.progress, "writing the report", 0);
        TRY(analyze(session));
        TRY(write_reports(session));
    }
    return output_commit(&session->output);
}

static int gprof_main(int count, char **arguments)
{
    AUTO(session_deinit) struct gprof_session session = {0};
    struct error *error = run(&session, count, arguments);
    progress_release(&session.loading.progress);
    return print_ending("hotarc gprof", &session.warnings, error, EXIT_FAILED, EXIT_FAILED);
}

const struct command gprof_command = {
    .name = "gprof", .summary = "GNU gprof's options and reports", .main = gprof_main};
