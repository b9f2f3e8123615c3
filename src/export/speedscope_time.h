/* The part of a speedscope file that keeps time: a profile for each thread. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

/* An event's share of its row's value, so that the shares add up exactly. */
struct timed_share {
    int64_t time;
    double weight;
    uint32_t stack;
    bool lasts;
};

struct thread_track {
    uint32_t labels; /* of one of its rows */
    double total;
    ARRAY(struct timed_share) stretches; /* in the order of time */
};

struct thread_tracks {
    const struct profile *profile;
    struct sequences stacks; /* of function ids, root first */
    ARRAY(struct thread_track) list;
    bool has_other_labels; /* than those of threads, which the file cannot hold */
};

/* Of a snapshot's default metric. False unless all its cost has times, and none is negative. */
bool tracks_init(struct thread_tracks *tracks, const struct profile *snapshot);
void tracks_deinit(struct thread_tracks *tracks);
/* Ends the file. `indexes` gives each function's frame. */
void tracks_write(const struct thread_tracks *tracks, const uint32_t *indexes, struct buffer *out);

const char *speedscope_unit(enum unit unit);
void speedscope_write_stack(struct buffer *out, struct ids functions, const uint32_t *indexes);
