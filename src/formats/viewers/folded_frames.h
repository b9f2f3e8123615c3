/* Turns the frames of folded lines into samples. Names are looked up on all cores. */
#pragma once

#include "model/sample_feed.h"

enum { FOLDED_PARTS = 8 };

/* What one spelling of a frame stands for. */
struct spelling {
    struct text text;
    uint32_t location;
    bool is_inlined;
};

struct stack_line {
    struct text frames;
    double values[2];
    size_t depth;
};

/* One that is new or inlined, and so is left to the thread that may change the tables. */
struct open_name {
    struct text text;
    size_t position;
};

/* The stacks of some of the lines, end to end. */
struct found_stacks {
    id_array locations;
    ARRAY(struct open_name) open_names;
};

/* It must stay in place. */
struct folded_frames {
    struct profile *profile;
    size_t jobs;
    struct sample_feed feed;
    ARRAY(struct spelling) spellings;
    struct index index;
    ARRAY(struct stack_line) lines; /* that are held */
    struct found_stacks parts[FOLDED_PARTS];
    id_array stack;
    ARRAY(struct frame) inlined; /* waiting for their host, innermost first */
};

void folded_frames_init(struct folded_frames *reader, struct profile *profile, size_t jobs);
void folded_frames_deinit(struct folded_frames *reader);

/* The text is borrowed until the lines are added. */
void folded_frames_hold(struct folded_frames *reader, struct text frames, const double values[2]);
void folded_frames_add_held(struct folded_frames *reader);
