/* What the readers and writers of the interchange formats must agree on. */
#pragma once

#include "model/profile.h"

/* Marks estimated stacks: a comment in profile.proto, a description in callgrind. */
#define ESTIMATED_COMMENT "Stacks: estimated from a call graph, not measured"
/* The same as the root frame of folded stacks, and at the end of a speedscope file's name. */
#define ESTIMATED_MARK "[estimated stacks]"
/* Callgrind's tools take a call with a count of 0 for self cost, so 1 is written, with this. */
#define UNCOUNTED_COMMENT "Calls: not counted; each is given as 1"

/* The suffixes of folded frames that stand for a module. */
static const struct {
    const char *suffix, *module;
} folded_annotations[] = {{"_[k]", "[kernel]"}, {"_[j]", "[jit]"}, {"_[w]", "[waker]"}};

enum wire_type { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

/*
 * The field numbers of profile.proto. Those from FIRST_PRIVATE_FIELD on are hotarc's: they keep
 * what makes two functions the same or different, and other readers skip them.
 */
enum { FIRST_PRIVATE_FIELD = 1001 };
enum {
    PROTO_SAMPLE_TYPE = 1,
    PROTO_SAMPLE,
    PROTO_MAPPING,
    PROTO_LOCATION,
    PROTO_FUNCTION,
    PROTO_STRING,
    PROTO_DROP_FRAMES,
    PROTO_KEEP_FRAMES,
    PROTO_TIME,
    PROTO_DURATION,
    PROTO_PERIOD_TYPE,
    PROTO_PERIOD,
    PROTO_COMMENT,
    PROTO_DEFAULT_TYPE,
    PROTO_DOC_URL,
};
enum { PROTO_TIMELINE = FIRST_PRIVATE_FIELD, PROTO_CAVEAT };
enum {
    TIMELINE_END = 1,
    TIMELINE_THINNED,
    TIMELINE_DELAYS,
    TIMELINE_SAMPLES,
    TIMELINE_KINDS,
    TIMELINE_WEIGHTS
};
enum { PROTO_HEAP_HISTORY = 1030 };
enum {
    HISTORY_RUNS = 1,
    HISTORY_VARIANCE,
    HISTORY_RSS,
    HISTORY_STEP,
    HISTORY_PEAK_TIME,
    HISTORY_LEVELS
};
enum { CAVEAT_CODE = 1, CAVEAT_MESSAGE };
enum { PROTO_CALLS = 1010 };
enum { CALLS_ESTIMATED = 1, CALLS_SELF, CALLS_ARC };
enum { COST_LOCATION = 1, COST_VALUES, COST_CALLER, COST_CALLS, COST_IS_BASE };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_IS_FOLDED };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_COLUMN };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_FILE,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES,
    MAPPING_FLAGS = FIRST_PRIVATE_FIELD,
    MAPPING_NAME,
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE, /* of the lines that refer to this entry */
    FUNCTION_START_LINE,
    FUNCTION_FLAGS = FIRST_PRIVATE_FIELD,
    FUNCTION_MODULE,
    FUNCTION_DECLARED_FILE,
    FUNCTION_CLONE_NAME, /* a clone goes by its source function's name in FUNCTION_NAME */
    FUNCTION_ORIGIN,     /* that function's id */
};

/* FLAG_PRIVATE is set whenever the private fields are filled in. */
enum { FLAG_PRIVATE = 1, FLAG_LOCAL = 2, FLAG_UNKNOWN = 4, FLAG_REENTRY = 8 };
enum { FLAG_MAIN = 2, FLAG_LINK_TIME = 4, FLAG_LOAD_RELATIVE = 8, FLAG_UNMAPPED = 16 };
