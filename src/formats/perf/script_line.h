/* The two kinds of line that `perf script` prints. With -F, any field can be missing. */
#pragma once

#include "base/text.h"

/* The kernel keeps no more of a thread's name. */
enum { LONGEST_THREAD_NAME = 15 };

/* ADDRESS SYMBOL[+0xOFFSET] [(OBJECT)] */
struct script_frame {
    uint64_t address;
    struct text symbol, object; /* empty if missing or [unknown] */
    bool inlined;
};

/* COMM [PID/]TID [[CPU]] [SECONDS.FRACTION:] [PERIOD] [EVENT:] [TEXT] [FRAME] */
struct script_heading {
    struct text command, event;
    struct text text;  /* a tracepoint's */
    struct text frame; /* the only one of a sample without a chain; or empty */
    int64_t pid, tid;  /* -1 if missing */
    uint64_t time, period;
    bool has_time, has_period;
};

/* Any line can be one, since a thread's name may be all that was printed. */
struct script_heading parse_script_heading(struct text line);
/* What some fields print on a line of its own: registers, an instruction, branches or source. */
bool is_script_trailer(struct text line);
bool parse_script_frame(struct text line, struct script_frame *frame);
