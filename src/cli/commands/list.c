#include "reports/listing/list.h"
#include "cli/command.h"
#include "reports/listing/disasm.h"

const struct command list_command = {
    .name = "list",
    .operands = "RE INPUT...",
    .summary = "the source of matching functions, with the cost of each line",
    .description = "Shows the source of the functions whose names match a regular expression,\n"
                   "hottest first. Functions that exist only inlined can be listed too. A line's\n"
                   "total includes what it calls. -n counts functions.\n",
    .examples = "hotarc list parse_line ./prog gmon.out\n"
                "hotarc list '^Lexer::' cpu.prof --source-map /build=$HOME/src\n",
    .groups = {TABLE_GROUPS},
    .takes_pattern = true,
    .report = report_list,
};

const struct command disasm_command = {
    .name = "disasm",
    .operands = "RE INPUT...",
    .summary = "the machine code of matching functions, with the cost of each instruction",
    .description =
        "Shows instructions among the source lines they came from, hottest function\n"
        "first. For an inlined function it shows the code that holds it. An arrow marks\n"
        "where a jump lands: down from an earlier instruction, up from a later one.\n",
    .examples = "hotarc disasm checksum cpu.prof\n"
                "hotarc disasm '^main$' ./prog gmon.out --format csv\n",
    .groups = {TABLE_GROUPS},
    .takes_pattern = true,
    .report = report_disasm,
};
