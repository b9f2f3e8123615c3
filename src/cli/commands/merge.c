#include "cli/command.h"
#include "pipeline/export.h"

const struct command merge_command = {
    .name = "merge",
    .alias = "convert",
    .operands = "INPUT... -o OUT",
    .summary = "add profiles together, or write one for another tool",
    .description = "Writes the sum of the inputs as one profile.\n",
    .examples = "hotarc merge host*.pb.gz -o fleet.pb.gz\n",
    .groups = {PROFILE_GROUPS},
    .report = export_proto_gzip,
};
