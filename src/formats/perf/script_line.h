/* The two kinds of line that `perf script` prints. With -F, any field can be missing. */
#pragma once

#include "base/text.h"

/* COMM [PID/]TID [[CPU]] [SECONDS.FRACTION:] [PERIOD] [EVENT:] REST */
struct script_heading {
    struct text command, event;
    struct text rest; /* a tracepoint's text, or the only frame of a sample without a chain */
    int64_t pid, tid; /* -1 if missing */
    uint64_t period;
    bool has_time, has_period;
};

/* ADDRESS SYMBOL[+0xOFFSET] [(OBJECT)] */
struct script_frame {
    uint64_t address;
    struct text symbol, object; /* empty if missing or [unknown] */
    bool inlined;
};

/* False if the line has no time, event or id to recognise it by. */
bool parse_script_heading(struct text line, struct script_heading *heading);
bool parse_script_frame(struct text line, struct script_frame *frame);
