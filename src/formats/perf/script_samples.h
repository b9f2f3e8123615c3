/* Divides the text of `perf script` into samples, whichever fields it has and however indented. */
#pragma once

#include "base/lines.h"
#include "formats/perf/script_line.h"

struct script_level {
    struct script_frame parsed;
    struct text file; /* with -F +srcline */
    uint32_t line;
};

/* What only many lines together show. */
struct script_shape {
    bool has_times;   /* then a line without one is no heading */
    bool has_chains;  /* frames have lines of their own */
    bool has_objects; /* a whole line then ends in a parenthesis */
    bool is_indented;
};

struct script_scanner {
    struct lines lines;
    struct script_shape shape;
    double lost; /* samples that perf reported so */
    bool is_cut; /* inside the last line */

    /* The current sample. */
    struct script_heading heading;
    ARRAY(struct script_level) levels; /* leaf first */

    bool has_next; /* the current line starts the next sample */
    struct script_heading next;
};

bool script_recognize(struct text text);

void script_scanner_init(struct script_scanner *scanner, struct lines lines);
void script_scanner_deinit(struct script_scanner *scanner);
/* Moves to the next sample; false at the end. */
bool script_scanner_next(struct script_scanner *scanner);
