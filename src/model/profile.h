/*
 * The Profile: what every reader produces and every report starts from.
 *
 * It is a set of tables that refer to each other by 32-bit ids. All strings are interned in
 * `strings`, so within one profile equal strings have equal pointers; a missing one is NULL.
 * builder.h fills the tables. Once loaded (load/load.h) a profile is const, and:
 *
 *   - every location has at least one frame, and every stack at least one location;
 *   - all self cost is in `samples`. Histograms stay as recorded, for the old tools' reports, and
 *     have also been spread into samples whose stacks hold one location.
 */
#pragma once

#include "base/containers/string_pool.h"
#include "base/warnings.h"
#include "model/heap_history.h"
#include "model/histogram.h"
#include "model/samples.h"
#include "model/timeline.h"

/* How a profile knows who called whom. */
enum evidence {
    EVIDENCE_STACKS,
    EVIDENCE_COSTED_ARCS,  /* arcs carry the cost of the calls: callgrind */
    EVIDENCE_COUNTED_ARCS, /* arcs carry only counts: the gmon family */
};

/* What was observed. This decides which frames are the collector's own, and what advice fits. */
enum profile_kind { PROFILE_OTHER, PROFILE_CPU, PROFILE_HEAP, PROFILE_CONTENTION };

/* What a reader knows of how its data was collected. A sum has the traits of all its inputs. */
enum trait {
    TRAIT_SIGNAL_FRAMES = 1 << 0,       /* the sampler's signal handler may follow the leaf */
    TRAIT_STARTS_IN_ALLOCATOR = 1 << 1, /* every stack's leaf is the allocator's own code */
    TRAIT_MAY_OMIT_FREED = 1 << 2,      /* without alloc_ metrics, only what is in use was seen */
    TRAIT_STRAY_CALLERS = 1 << 3,       /* without frame pointers, any word may pass for a caller */
    TRAIT_UNPLACED_ADDRESSES = 1 << 4,  /* frames have a name and an address, but no memory map */
    TRAIT_COUNTED_BY_MCOUNT = 1 << 5,   /* calls were counted by code that -pg put in the program */
    TRAIT_COUNTED_BY_LOADER = 1 << 6,   /* or by glibc's loader, as they went through the PLT */
    TRAIT_NO_FILE_ON_OVERFLOW = 1 << 7, /* glibc writes nothing once its table of calls is full */
    TRAIT_MAPPED_AS_LOADED = 1 << 12,   /* mappings and inodes are as the kernel saw them made */
    TRAIT_RUNNING_KERNEL = 1 << 13,     /* it was made just now, so the kernel is as it was then */
};

/* Time is stored in nanoseconds and reported in seconds. */
enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };

/* Names follow profile.proto's: samples, cpu, inuse_space, alloc_objects, delay, contentions. */
struct metric {
    const char *name;
    enum unit unit;
    const char *count_unit; /* what is counted, if the file said more than "count" */
    double base_total;      /* if the profile `has_base` */
};

/* A program or library. It is known by its build ID, or else by its path. */
struct module {
    const char *path;              /* as recorded; NULL if the profile does not name its program */
    const char *build_id;          /* lower-case hexadecimal */
    const char *name;              /* for display; never NULL */
    const char *profile_directory; /* where the first profile that named it lies */
    bool is_main;
    bool deleted;        /* the file was unlinked while the program ran */
    uint64_t inode;      /* 0 if unknown */
    uint64_t generation; /* of the inode, whose number can be used again; 0 if unknown */
    const char *system;  /* of a kernel: "HOST RELEASE", if all the inputs give the same */
    uint64_t map_start, map_end, map_offset; /* its code mapping in that first profile, or zeros */
};

/* What a location's offset is counted from. */
enum address_space {
    ADDRESS_NONE,          /* the profile gave only names */
    ADDRESS_FILE_OFFSET,   /* the start of the module's file */
    ADDRESS_LOAD_RELATIVE, /* the module's first segment */
    ADDRESS_LINK_TIME,     /* zero, as in the symbol table */
    ADDRESS_UNMAPPED,      /* zero at run time; no mapping covers it */
};

enum address_role {
    ROLE_INSTRUCTION,    /* in the instruction meant: an interrupted pc, or already adjusted */
    ROLE_RETURN,         /* just after the call meant */
    ROLE_ROUNDED_RETURN, /* the same, rounded down to two words: the caller of a gmon arc */
    ROLE_CALLEE,         /* at or shortly after a function's entry: the callee of an arc */
};

/* A place in code, independent of where the module was loaded. */
struct address {
    uint64_t offset;
    uint32_t module; /* NO_ID if there is none */
    uint8_t space;   /* enum address_space */
    uint8_t role;    /* enum address_role */
};

struct location {
    struct address address;
    uint64_t runtime_address; /* as first recorded, or 0 */
    uint64_t link_address; /* inside the instruction meant, once its module's file is found; or 0 */
    uint32_t first_frame, frame_count; /* innermost inlined call first; none until named */
};

/* The root of a stack whose outer end was lost; and leaves for CPU time without a stack. */
#define TRUNCATED_MARK "[truncated]"
#define KERNEL_MARK "[kernel]"
#define UNSAMPLED_MARK "[unsampled]"
/* A frame of a blocked thread whose address was only in a register. */
#define UNSEEN_CALLER_MARK "[caller]"
/* The only frame of a sample that came with none. */
#define NO_STACK_MARK "[no stack]"

/* One level of inlining at one location. */
struct frame {
    uint32_t function;
    uint32_t line; /* 0 if unknown */
    const char *file;
    uint32_t location;
    /* Its function's, in this build: Go's compiler finds a call by the distance. 0 if not given. */
    uint32_t start_line;
    uint32_t column; /* 0 if unknown */
    bool is_folded;  /* the linker gave this code to other functions too */
};

/* Functions are the same if `module`, `linkage_name` and, when `is_local`, `file` are. */
struct function {
    const char *name;         /* demangled and complete */
    const char *linkage_name; /* as in the symbol table; `name` if the profile gave none */
    const char *module;       /* a module's name */
    const char *file;
    uint32_t start_line;
    uint32_t origin; /* the source function of a compiler clone; else the function itself */
    bool is_local;
    bool is_unknown; /* the name is made up: module+0xoffset */
    bool is_reentry; /* callgrind's f'2: its origin, entered while on the stack already */
};

/* Where a comparison keeps its sides apart, the earlier one's samples have this label. */
#define BASE_LABEL "pprof::base"

struct label {
    const char *key;
    const char *text; /* NULL for a numeric label */
    int64_t number;
    const char *unit;
};

/* Calls from one location to another. The same pair can occur more than once; they add up. */
struct arc {
    uint32_t from;    /* NO_ID for a caller outside the profiled code */
    uint32_t to : 31; /* no table has more rows, and a large gmon.out is mostly arcs */
    bool is_base : 1; /* in a comparison, of the earlier side */
    uint64_t calls;
};

/* For `to`, where NO_ID does not fit. No arc of a finished profile has it. */
enum { NO_CALLEE = INT32_MAX };

/* A sum that would wrap stays at the largest value. For call counts, loading warns of it. */
static inline void add_saturating(uint64_t *sum, uint64_t more)
{
    if (__builtin_add_overflow(*sum, more, sum))
        *sum = UINT64_MAX;
}

/* Calls, less those of a base. It holds every 64-bit count exactly, and a sign. */
typedef long double call_sum;

static inline void add_calls_of(call_sum *sum, const struct arc *arc)
{
    *sum += arc->is_base ? -(call_sum)arc->calls : (call_sum)arc->calls;
}

static inline uint64_t calls_as_count(call_sum sum)
{
    return sum >= (call_sum)UINT64_MAX ? UINT64_MAX : (uint64_t)MAX(sum, 0);
}

/* How often a basic block ran. */
struct block {
    uint32_t location;
    uint64_t count;
};

/* One file that went into the profile. */
struct origin {
    const char *name;
    const char *format; /* the name in the format table */
};

struct profile {
    struct string_pool strings;
    enum evidence evidence;
    enum profile_kind kind;
    unsigned traits;
    bool estimated_stacks; /* its stacks were invented from arcs, perhaps by an earlier run */
    bool has_base;         /* it is what is left of a profile after another was subtracted */
    struct encoding encoding;

    ARRAY(struct metric) metrics;
    uint32_t default_metric;
    /* Nanoseconds or bytes between samples, the largest if inputs differ; 0 if exact or unknown. */
    double period;
    enum unit period_unit;
    const char *period_name, *period_count_unit; /* as in a metric, if the inputs say and agree */
    const char *documentation_url;
    int64_t start_time, duration; /* nanoseconds; 0 if unknown */
    /* Nanoseconds that only a fresh recording knows. */
    struct {
        int64_t all_blocked; /* in which no thread could run */
        int64_t queued;      /* that threads waited for a processor */
    } scheduling;
    const char *drop_frames; /* profile.proto's patterns over whole function names */
    const char *keep_frames;
    const char *title; /* fixed by loading, so that a comparison keeps its new side's; or NULL */
    string_array comments;        /* at most MAX_COMMENTS */
    ARRAY(struct origin) origins; /* only the first MAX_ORIGINS */
    size_t origin_count;
    ARRAY(struct warning) caveats; /* the warnings about the data, which are saved with it */
    uint64_t stored_size;          /* of them all, in bytes; it sets the budget (base/budget.h) */

    ARRAY(struct module) modules;
    ARRAY(struct location) locations;
    ARRAY(struct frame) frames;
    ARRAY(struct function) functions;
    ARRAY(struct label) labels;
    struct sequences label_sets; /* label ids, ascending */

    struct samples samples;
    struct timeline timeline;
    struct heap_history heap;
    ARRAY(struct arc) arcs; /* in the order recorded */
    double_array arc_costs; /* arcs x metrics, inclusive; empty for EVIDENCE_COUNTED_ARCS */
    ARRAY(struct histogram) histograms;
    ARRAY(struct block) blocks;

    struct index module_index, location_index, function_index, label_index, histogram_index;
};

/* Each host of a fleet may bring its own. */
enum { MAX_ORIGINS = 1000, MAX_COMMENTS = 1000 };

NEVER_NULL struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
/* For AUTO(). */
void profile_release(struct profile **profile);

/* NO_ID if there is no such metric. */
uint32_t profile_find_metric(const struct profile *profile, const char *name);
/* The metric that counts the samples behind another; NO_ID if there is none. */
uint32_t profile_sample_metric(const struct profile *profile, uint32_t metric);
/* "samples, cpu", for messages; the caller frees it. */
NEVER_NULL char *profile_metric_names(const struct profile *profile);
/* The first label of a set that has this key, or NULL. */
const struct label *profile_find_label(const struct profile *profile, uint32_t set,
                                       const char *key);
/* NO_ID if none is marked as the main program. */
uint32_t profile_main_module(const struct profile *profile);
/* What to call the profile in a heading: its program's name, or else a file's. */
NEVER_NULL const char *profile_title(const struct profile *profile);
/* For an error: its file's name, or the title of a sum. */
static inline const char *profile_file_name(const struct profile *profile)
{
    return profile->origin_count == 1 ? profile->origins.items[0].name : profile_title(profile);
}

/* The frame of the function that really contains the location; the others are inlined in it. */
static inline const struct frame *location_host(const struct profile *profile, uint32_t location)
{
    const struct location *place = &profile->locations.items[location];
    return &profile->frames.items[place->first_frame + place->frame_count - 1];
}

/* The function that a frame counts toward: for a compiler clone, normally its source function. */
static inline uint32_t frame_function(const struct profile *profile, uint32_t frame,
                                      bool keep_clones)
{
    uint32_t function = profile->frames.items[frame].function;
    return keep_clones ? function : profile->functions.items[function].origin;
}

/* The file of a frame's line, or else of its function; NULL if neither is known. */
static inline const char *frame_file(const struct profile *profile, const struct frame *frame)
{
    return frame->file ? frame->file : profile->functions.items[frame->function].file;
}

static inline bool frame_is_inlined(const struct profile *profile, uint32_t frame)
{
    const struct frame *level = &profile->frames.items[frame];
    return level != location_host(profile, level->location);
}

/* Moves `value`, a form of this address, into the instruction meant. No other code subtracts 1. */
static inline uint64_t address_adjust(struct address address, uint64_t value)
{
    return address.role == ROLE_RETURN && value ? value - 1 : value;
}
