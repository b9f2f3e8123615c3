#include "reports/top.h"
#include "cli/command.h"

const struct command top_command = {
    .name = "top",
    .operands = "INPUT...",
    .summary = "the hottest functions, lines, files, modules or addresses",
    .description = "Lists what costs most. Self is the cost of a function's own code; total adds\n"
                   "everything it calls.\n",
    .examples = "hotarc top ./prog gmon.out\n"
                "hotarc top cpu.prof --by line --focus parse\n"
                "hotarc top app.heap --metric alloc_space --format json\n",
    .groups = {TABLE_GROUPS},
    .settings_size = sizeof(struct top_settings),
    .report = report_top,
};
