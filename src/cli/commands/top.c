#include "reports/text/top.h"
#include "cli/command.h"

static const struct option_spec own_options[] = {
    {"error", 0, OPTION_FLAG, offsetof(struct top_settings, show_error),
     .help = "show each self value's sampling error (95% interval)"},
    {0},
};
static const struct option_group own_group = {"Options of top", own_options, .in_settings = true};

const struct command top_command = {
    .name = "top",
    .operands = "INPUT...",
    .summary = "the hottest functions, lines, files, modules or addresses",
    .description = "Lists what costs most. Self is the cost of a function's own code; total adds\n"
                   "everything it calls.\n",
    .examples = "hotarc top ./prog gmon.out\n"
                "hotarc top cpu.prof --by line --focus parse\n"
                "hotarc top app.heap --metric alloc_space --format json\n",
    .lists_threads = true,
    .groups = {&own_group, TABLE_GROUPS},
    .settings_size = sizeof(struct top_settings),
    .report = report_top,
};
