#include "reports/pictures/flame.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "run/drawing.h"

static struct error *parse_pixels(const char *value, void *field)
{
    struct text text = text_of(value);
    double *pixels = field;
    return text_take_double(&text, pixels) && !text.length && *pixels > 0
               ? NULL
               : error_usage("give a number above 0, such as 0.01");
}

static struct error *run_flame(const struct request *request, struct loaded *loaded,
                               struct warnings *warnings)
{
    if (is_terminal_output(request->output))
        return error_usage("flame writes an SVG file; name it with -o, as in `-o flame.svg`");
    return run_picture(request, loaded, report_flame, warnings);
}

#define IN_SETTINGS(field) offsetof(struct flame_settings, field)

/* clang-format off */
static const struct option_group flame_options = {.title = "Flame graph", .in_settings = true, .options = (const struct option_spec[]){
    {"icicle", 0, OPTION_FLAG, IN_SETTINGS(icicle), .help = "hang the stacks from the top"},
    {"inverted", 0, OPTION_FLAG, IN_SETTINGS(inverted), .help = "start from the leaves and show their callers", .alias = "callers"},
    {"title", 0, OPTION_STRING, IN_SETTINGS(title), "TEXT", .help = "the heading (default: the program's name)"},
    {"width", 0, OPTION_COUNT, IN_SETTINGS(width), "PIXELS", .help = "width as an image (default 1200)"},
    {"min-width", 0, OPTION_CUSTOM, IN_SETTINGS(min_width), "PIXELS", .help = "leave out thinner boxes (default 0.1)", .parse = parse_pixels},
    {0},
}};
/* clang-format on */

const struct command flame_command = {
    .name = "flame",
    .operands = "INPUT...",
    .summary = "a flame graph as one SVG file, with zoom and search",
    .description = "Draws each stack as a column of boxes, as wide as it is costly. In a browser,\n"
                   "click a box to zoom and press / to search. With --base, orange boxes grew and\n"
                   "blue ones shrank.\n",
    .examples = "hotarc flame cpu.prof -o flame.svg\n"
                "hotarc flame app.heap --inverted -o allocators.svg\n"
                "hotarc flame new.prof --base old.prof -o change.svg\n",
    .groups = {&flame_options, PROFILE_GROUPS},
    .settings_size = sizeof(struct flame_settings),
    .needs_stacks = true,
    .walks_often = true,
    .use_profile = run_flame,
};
