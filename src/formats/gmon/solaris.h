/*
 * The versioned mon.out and gmon.out of Solaris: a series of module lists, buffers of sampled
 * addresses and call graphs. Field sizes do not depend on the program's word size.
 */
#pragma once

#include "base/buffer.h"
#include "formats/format.h"

/* No Solaris format stores its sampling rate; this is the system's clock tick. */
enum { SOLARIS_RATE = 100 };

enum {
    SOLARIS_MAGIC = 0x50524f46,
    SOLARIS_HEADER_SIZE = 16, /* of the file, and of the start of every object */
    SOLARIS_MODULE_SIZE = 32,
    SOLARIS_ARC_SIZE = 48,
};

enum solaris_object { SOLARIS_SAMPLES = 1, SOLARIS_CALL_GRAPH = 2, SOLARIS_MODULES = 3 };

struct solaris_library {
    const char *path;
    uint64_t start, end;
};

struct solaris_ticks {
    uint64_t address, count;
};

struct solaris_arc {
    uint64_t from, to, calls;
};

/* What goes into a versioned gmon.sum. Addresses are those at run time. */
struct solaris_sum {
    bool big_endian;
    ARRAY(struct solaris_library) libraries; /* at least one; the program may be among them */
    ARRAY(struct solaris_ticks) ticks;
    ARRAY(struct solaris_arc) arcs; /* those of one callee are adjacent */
};

void solaris_sum_deinit(struct solaris_sum *sum);
void solaris_sum_write(const struct solaris_sum *sum, struct buffer *out);
