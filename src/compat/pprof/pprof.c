/* `hotarc pprof` and `hotarc jeprof`: the Perl tools' command lines. Every failure exits with 1. */
#include <ctype.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "compat/pprof/shell.h"
#include "compat/pprof/viewers.h"
#include "sources/output.h"
#include "symbols/binary/open.h"

struct pprof_session {
    struct pprof_options options;
    struct request request;
    struct arena strings; /* those that the request borrows */
    struct warnings warnings;
    int shell_status;
};

static const char *keep(struct pprof_session *session, struct text text)
{
    return arena_copy(&session->strings, text.data, text.length);
}

static const char *save_directory(struct pprof_session *session)
{
    enum pprof_tool tool = session->options.tool;
    const char *chosen = getenv(tool == TOOL_JEPROF ? "JEPROF_TMPDIR" : "PPROF_TMPDIR");
    const char *home = getenv("HOME");
    if (chosen && *chosen)
        return chosen;
    AUTO_FREE char *usual = path_join(home && *home ? home : ".", pprof_tool_name(tool));
    return keep(session, text_of(usual));
}

static void add_query_field(struct buffer *query, const char *key, const char *value)
{
    if (!value)
        return;
    buffer_printf(query, "%s%s=", query->size ? "&" : "", key);
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        buffer_printf(query, *c < 0x80 && (isalnum(*c) || strchr("-_.~", *c)) ? "%c" : "%%%02X",
                      *c);
}

static void translate(struct pprof_session *session)
{
    struct pprof_options *options = &session->options;
    struct load_options *load = &session->request.load;
    array_each (operand, &options->operands)
        array_push(&session->request.inputs, *operand);
    if (binary_recognize(options->operands.items[0]))
        options->job.program = options->operands.items[0];
    if (options->base)
        array_push(&load->bases, options->base);
    load->read.thread_records = options->job.choice.thread != NULL;
    struct text prefixes = text_of(options->library_prefixes ? options->library_prefixes : "");
    while (prefixes.length)
        array_push(&load->symbols.library_prefixes, keep(session, text_take_until(&prefixes, ',')));

    load->remote.seconds = options->seconds;
    load->remote.save_directory = save_directory(session);
    AUTO(buffer_deinit) struct buffer query = {0};
    add_query_field(&query, "retain", options->job.choice.retain);
    add_query_field(&query, "exclude", options->job.choice.exclude);
    if (query.size)
        load->remote.symbol_query = keep(session, text_of(buffer_string(&query)));
}

static void announce_local_files(const string_array *operands)
{
    AUTO(buffer_deinit) struct buffer lines = {0};
    array_each (operand, operands) {
        if (!is_regular_file(*operand))
            continue;
        buffer_puts(&lines, "Using local file ");
        escape_plain(&lines, *operand);
        buffer_puts(&lines, ".\n");
    }
    fputs(buffer_string(&lines), stderr);
}

static struct error *report_on_profile(struct pprof_session *session)
{
    static const enum pprof_viewer viewers[MODE_COUNT] = {
        [MODE_GV] = VIEWER_GV, [MODE_EVINCE] = VIEWER_EVINCE, [MODE_WEB] = VIEWER_BROWSER};
    struct pprof_options *options = &session->options;
    struct request *request = &session->request;
    AUTO(loaded_deinit) struct loaded loaded = {0};
    request->load.progress = progress_create();
    TRY(pprof_load(request, &options->load, &session->warnings, &loaded));
    progress_hide(request->load.progress);
    print_warnings(pprof_tool_name(options->tool), &session->warnings);
    AUTO(warnings_deinit) struct warnings of_loading = session->warnings;
    session->warnings = (struct warnings){0};
    if (options->mode == MODE_INTERACTIVE) {
        progress_release(&request->load.progress);
        session->shell_status = pprof_shell(options, request, &loaded, &of_loading);
        return NULL;
    }
    struct pprof_delivery delivery = {viewers[options->mode], options->scale};
    options->job.output =
        delivery.viewer ? pprof_picture_for(delivery.viewer) : (enum pprof_output)options->mode;
    return pprof_deliver(&options->job, delivery, request, &loaded, &session->warnings);
}

static struct error *run(struct pprof_session *session)
{
    const struct pprof_options *options = &session->options;
    AUTO(buffer_deinit) struct buffer text = {0};
    if (options->help) {
        pprof_write_help(options->tool, &text);
    } else if (options->version) {
        buffer_printf(&text, "%s (part of hotarc " HOTARC_VERSION ")\n",
                      pprof_tool_name(options->tool));
    } else if (options->self_test) {
        buffer_puts(&text, "No self-test was run: hotarc's tests are in its source tree.\n");
    } else if (!options->operands.count) {
        return error_usage("Did not specify a program or profile");
    } else {
        translate(session);
        announce_local_files(&options->operands);
        if (options->mode != MODE_SYMBOLS)
            return report_on_profile(session);
        TRY(pprof_name_addresses(&session->request, options->job.choice.keep_templates,
                                 &session->warnings, &text));
    }
    return output_write_file(NULL, text.data, text.size);
}

static int run_tool(enum pprof_tool tool, int argc, char **argv)
{
    struct pprof_session session = {0};
    request_init(&session.request);
    struct error *error = pprof_options_parse(&session.options, tool, argc - 1, argv + 1);
    if (!error)
        error = run(&session);
    progress_release(&session.request.load.progress);
    int status =
        print_ending(pprof_tool_name(tool), &session.warnings, error, EXIT_FAILED, EXIT_FAILED);
    request_deinit(&session.request);
    pprof_options_deinit(&session.options);
    arena_deinit(&session.strings);
    return status ? status : session.shell_status;
}

static int pprof_main(int argc, char **argv)
{
    return run_tool(TOOL_PPROF, argc, argv);
}

static int jeprof_main(int argc, char **argv)
{
    return run_tool(TOOL_JEPROF, argc, argv);
}

const struct command pprof_command = {
    .name = "pprof",
    .alias = "google-pprof",
    .summary = "the command line and reports of gperftools' pprof",
    .main = pprof_main,
};

const struct command jeprof_command = {
    .name = "jeprof",
    .summary = "the command line and reports of jemalloc's jeprof",
    .main = jeprof_main,
};
