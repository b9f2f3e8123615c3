#include "reports/text/tree.h"
#include "cli/command.h"
#include "reports/text/labels.h"
#include "reports/text/traces.h"

static struct error *parse_percent(const char *value, void *field)
{
    struct text text = text_of(value);
    double *percent = field;
    bool is_number = text_take_double(&text, percent);
    text_take(&text, "%");
    return is_number && !text.length && *percent >= 0 && *percent <= 100
               ? NULL
               : error_usage("not a percentage from 0 to 100");
}

/* clang-format off */
static const struct option_group tree_options = {.title = "Tree", .in_settings = true, .options = (const struct option_spec[]){
    {"inverted", 0, OPTION_FLAG, offsetof(struct tree_settings, inverted), .help = "start from where the cost is, and go to the callers", .alias = "bottom-up"},
    {"min-percent", 0, OPTION_CUSTOM, offsetof(struct tree_settings, min_percent), "PERCENT", .help = "leave out thinner branches (default 0.5 in text)", .parse = parse_percent},
    {0},
}};
/* clang-format on */

const struct command tree_command = {
    .name = "tree",
    .operands = "INPUT...",
    .summary = "the call tree, from the roots down or the leaves up",
    .description = "Shows the stacks merged into a tree, heaviest branch first. Only forks are\n"
                   "indented: an arrow marks the one call shown below the row above it. -n keeps\n"
                   "that many of the heaviest branches.\n",
    .examples = "hotarc tree cpu.prof --show-from main\n"
                "hotarc tree app.heap --inverted --min-percent 2\n",
    .groups = {&tree_options, TABLE_GROUPS},
    .settings_size = sizeof(struct tree_settings),
    .default_settings = &(const struct tree_settings){.min_percent = -1},
    .needs_stacks = true,
    .walks_often = true,
    .report = report_tree,
};

const struct command traces_command = {
    .name = "traces",
    .operands = "INPUT...",
    .summary = "the heaviest stacks, whole",
    .description = "Lists stacks, innermost frame first, with their labels. Those that look the\n"
                   "same are added up, so --by line or --by address tells more of them apart.\n",
    .examples = "hotarc traces app.heap --by line -n 3\n"
                "hotarc traces cpu.pb.gz --focus Unmarshal --format json\n",
    .groups = {TABLE_GROUPS},
    .needs_stacks = true,
    .report = report_traces,
};

const struct command labels_command = {
    .name = "labels",
    .alias = "tags",
    .operands = "INPUT...",
    .summary = "the cost of each thread, tenant or other label",
    .description = "For each label key, lists its values with what they cost. -n counts the\n"
                   "values of one key. Choose samples by label with --label in any command.\n",
    .examples = "hotarc labels cpu.pb.gz\n"
                "hotarc labels perf.data --focus malloc\n",
    .groups = {TABLE_GROUPS},
    .report = report_labels,
};
