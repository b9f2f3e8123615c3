#include <strings.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "run/drawing.h"

static const char *const picture_formats[] = {"", "dot", "svg", "png", "pdf", "ps", "gif", NULL};
enum picture_format { BY_EXTENSION, AS_DOT, AS_SVG };

struct graph_settings {
    struct dot_settings dot;
    enum picture_format format; /* a position in picture_formats */
};

static struct error *parse_fraction(const char *value, void *field)
{
    struct text text = text_of(value);
    double *fraction = field;
    bool is_number = text_take_double(&text, fraction);
    if (is_number && text_take(&text, "%"))
        *fraction /= 100;
    return is_number && !text.length && *fraction >= 0 && *fraction <= 1
               ? NULL
               : error_usage("give a share from 0 to 1, such as 0.01 or 1%%");
}

static struct error *report_graph(const struct report *report, struct buffer *out)
{
    const struct graph_settings *settings = report->settings;
    return draw_graph(report, &settings->dot, picture_formats[settings->format], out);
}

/* BY_EXTENSION if the extension is not a picture's. */
static enum picture_format format_of_path(const char *path)
{
    const char *extension = path ? strrchr(path_base(path), '.') : NULL;
    if (!extension || strcasecmp(extension, ".gv") == 0 || strcasecmp(extension, ".txt") == 0)
        return AS_DOT;
    for (enum picture_format format = AS_DOT; picture_formats[format]; format++)
        if (strcasecmp(extension + 1, picture_formats[format]) == 0)
            return format;
    return BY_EXTENSION;
}

static struct error *run_graph(const struct request *request, struct loaded *loaded,
                               struct warnings *warnings)
{
    struct graph_settings settings = *(const struct graph_settings *)request->settings;
    if (settings.format == BY_EXTENSION)
        settings.format = format_of_path(request->output);
    if (settings.format == BY_EXTENSION)
        return error_usage("%s: end the name in .dot, .svg, .png, .pdf, .ps or .gif, or choose "
                           "with --format",
                           request->output);
    if (settings.format > AS_SVG && is_terminal_output(request->output))
        return error_usage("a %s picture is not written to a terminal; give -o FILE",
                           picture_formats[settings.format]);
    struct request settled = *request;
    settled.settings = &settings;
    return run_report(&settled, loaded, report_graph, warnings);
}

#define IN_SETTINGS(field) offsetof(struct graph_settings, field)

/* clang-format off */
static const struct option_group graph_options = {.title = "Call graph", .in_settings = true, .options = (const struct option_spec[]){
    {"nodes", 'n', OPTION_COUNT, IN_SETTINGS(dot.limits.nodes), "N", .help = "draw at most this many boxes (default 24; 0 for no limit)", .alias = "nodecount"},
    {"node-fraction", 0, OPTION_CUSTOM, IN_SETTINGS(dot.limits.node_fraction), "SHARE", .help = "leave out boxes that cost less (default 0.5%)", .parse = parse_fraction, .alias = "nodefraction"},
    {"edge-fraction", 0, OPTION_CUSTOM, IN_SETTINGS(dot.limits.edge_fraction), "SHARE", .help = "leave out arrows that cost less (default 0.5%)", .parse = parse_fraction, .alias = "edgefraction"},
    {"format", 0, OPTION_CHOICE, IN_SETTINGS(format), "FORMAT", .help = "form of the output, if not by its extension", .choices = picture_formats},
    {0},
}};
/* clang-format on */

const struct command graph_command = {
    .name = "graph",
    .operands = "INPUT...",
    .summary = "the call graph as DOT, SVG, PNG, PDF, PS or GIF",
    .description = "Draws the functions that matter and the calls between them. Text grows with\n"
                   "self cost and colour with the total. The output is DOT unless its extension\n"
                   "names a picture, which needs Graphviz.\n",
    .examples = "hotarc graph ./prog gmon.out -o calls.svg\n"
                "hotarc graph cpu.prof --focus parse -n 60 -o calls.pdf\n",
    .groups = {&graph_options, PROFILE_GROUPS},
    .settings_size = sizeof(struct graph_settings),
    .default_settings = &(const struct graph_settings){.dot.limits = DEFAULT_OUTLINE_LIMITS},
    .walks_often = true,
    .use_profile = run_graph,
};
