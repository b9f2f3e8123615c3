#include "reports/text/info.h"
#include "cli/command.h"

const struct command info_command = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "what the inputs hold, which programs were found, and what is wrong",
    .description = "Shows the format, the metrics and their totals. For each module it shows its\n"
                   "share and the files its names came from, or else every place that was tried.\n"
                   "It writes text or JSON.\n",
    .examples = "hotarc info cpu.prof\n"
                "hotarc info app.heap --sysroot ./rootfs --format json\n",
    .uses_times = true,
    .groups = {TABLE_GROUPS},
    .report = report_info,
};
