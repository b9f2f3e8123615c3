/* One line of a memory map, in any of the forms that collectors write. */
#pragma once

#include "model/profile.h"

struct map_line {
    uint64_t start, end, offset, inode;
    enum address_space space; /* what `offset` is counted from */
    bool executable;
    struct text path, build_id;
};

/*
 *     Linux     START-END perms OFFSET dev inode PATH
 *     brief     START-END: [perms] PATH [(@OFFSET)] [BUILD_ID]
 *     FreeBSD   0xSTART 0xEND n n 0xOBJECT perms n n 0xFLAGS COW NC vnode PATH
 */
bool map_line_parse(struct text text, struct map_line *line);

/* NAME=VALUE, which later paths use as $NAME. */
bool map_line_parse_variable(struct text text, struct text *name, struct text *value);
