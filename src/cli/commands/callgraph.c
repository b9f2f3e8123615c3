#include "reports/text/callgraph.h"
#include "cli/command.h"

const struct command callgraph_command = {
    .name = "callgraph",
    .operands = "INPUT...",
    .summary = "each function with its callers and callees",
    .description = "Lists functions by total cost, each with its callers above and its callees\n"
                   "below. The percentage of a caller or callee is its share of that function.\n",
    .examples = "hotarc callgraph ./prog gmon.out\n"
                "hotarc callgraph cpu.prof -n 5 --hide '^std::'\n",
    .groups = {TABLE_GROUPS},
    .walks_often = true,
    .report = report_callgraph,
};

const struct command peek_command = {
    .name = "peek",
    .operands = "RE INPUT...",
    .summary = "the callers and callees of matching functions",
    .description = "Shows the call graph entries whose names match a regular expression.\n",
    .examples = "hotarc peek '^parse_' cpu.prof\n"
                "hotarc peek malloc perf.data --format json\n",
    .groups = {TABLE_GROUPS},
    .takes_pattern = true,
    .report = report_callgraph,
};
