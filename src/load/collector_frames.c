#include "load/collector_frames.h"

#include "base/pattern.h"
#include "model/builder.h"

/* These match from the start of a demangled name. */
#define WHOLE "(?:$|[(<\\[.@])"
static const char allocator_entries[] =
    "^(?:void\\* )?(?:(?:_+|(?:__GI_)?__libc_|tc_|je_|_rjem_)?"
    "(?:[mcv]alloc|realloc|reallocarray|pvalloc|c?free|(?:posix_)?memalign|aligned_alloc"
    "|[mrx]allocx)"
    "|tc_(?:new|delete)\\w*|operator (?:new|delete)|__builtin_(?:vec_)?(?:new|delete)"
    "|malloc_zone_\\w+|(?:je_)?malloc_default|(?:fallbackN|n)ewImpl"
    "|__(?:rust|rdl|rg)_(?:re)?alloc(?:_zeroed)?)" WHOLE;
static const char allocator_internals[] =
    "^(?:void\\* )?(?:tcmalloc::|\\S*TCMalloc|MallocHook|_rjem_|je_prof_"
    "|(?:\\(anonymous namespace\\)::)?"
    "(?:do_malloc(?:_pages|_or_cpp_alloc|_no_errno)?|do_memalign|cpp_alloc|DoSampledAllocation"
    "|imalloc(?:_body)?|prof_(?:backtrace(?:_impl)?|alloc_prep|tctx_create))" WHOLE ")";
static const char allocator_modules[] = "^lib(?:tcmalloc|jemalloc|unwind|gcc_s)[-._]";
static const char lock_internals[] =
    "^(?:base::)?(?:(?:RecordLock|SubmitMutex|SubmitSpinLock)ProfileData"
    "|Mutex::(?:Unlock|UnlockSlow|ReaderUnlock|AwaitCommon)|MutexLock::~MutexLock"
    "|SpinLock::(?:Slow)?Unlock|SpinLockHolder::~SpinLockHolder)" WHOLE;
static const char signal_handlers[] =
    "^(?:ProfileData::(?:Add|prof_handler)|CpuProfiler::prof_handler|ProfileHandler::SignalHandler|"
    "__pthread_sighandler|__restore(?:_rt)?|__kernel_(?:rt_)?sigreturn)" WHOLE;

enum role {
    INTERNAL = 1, /* dropped while nothing of the program's lies nearer the leaf */
    ENTRY = 2,    /* the same, and what it called in its own module goes too */
    HANDLER = 4,  /* dropped just after the leaf */
    CUT = 8,      /* dropped with everything nearer the leaf */
};

struct trimmer {
    struct profile *profile;
    uint8_t *roles; /* by function */
    bool any;
    id_array frames;
};

static void give_role(struct trimmer *trimmer, size_t function, enum role role)
{
    trimmer->roles[function] |= role;
    trimmer->any = true;
}

enum subject { OF_FUNCTION, OF_MODULE };

static struct error *assign_role(struct trimmer *trimmer, enum role role, const char *source,
                                 enum subject subject)
{
    AUTO(pattern_release) struct pattern *pattern = NULL;
    TRY(pattern_create(source, "the list of collectors' frames", &pattern));
    for (size_t id = 0; id < trimmer->profile->functions.count; id++) {
        const struct function *function = &trimmer->profile->functions.items[id];
        if (pattern_matches(pattern, subject == OF_MODULE ? function->module : function->name))
            give_role(trimmer, id, role);
    }
    return pattern_check(pattern);
}

/* A profile's patterns are for whole names without their parameters. `source` may be NULL. */
static struct error *compile_recorded(const char *source, const char *field,
                                      struct pattern **pattern)
{
    AUTO_FREE char *whole = source ? string_format("^(?:%s)(?:$|\\()", source) : NULL;
    TRY(pattern_create(whole, field, pattern));
    pattern_ration(*pattern);
    return NULL;
}

static struct error *assign_cuts(struct trimmer *trimmer)
{
    const struct profile *profile = trimmer->profile;
    AUTO(pattern_release) struct pattern *dropped = NULL;
    AUTO(pattern_release) struct pattern *kept = NULL;
    TRY(compile_recorded(profile->drop_frames, "the profile's drop_frames", &dropped));
    TRY(compile_recorded(profile->keep_frames, "the profile's keep_frames", &kept));
    for (size_t id = 0; id < profile->functions.count; id++) {
        const char *name = profile->functions.items[id].name;
        if (pattern_matches(dropped, name) && !pattern_matches(kept, name))
            give_role(trimmer, id, CUT);
    }
    TRY(pattern_check(dropped));
    return pattern_check(kept);
}

/*
 * jemalloc's stacks start inside jemalloc. If that is a stripped library of any name, its unnamed
 * functions are the allocator's, even where a tail call has left no frame of malloc itself.
 */
static void mark_stripped_allocator(struct trimmer *trimmer)
{
    const struct profile *profile = trimmer->profile;
    uint32_t module = NO_ID;
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        uint32_t leaf = samples_stack(&profile->samples, row).items[0];
        if (row && module != profile->locations.items[leaf].address.module)
            return;
        module = profile->locations.items[leaf].address.module;
    }
    if (module == NO_ID || profile->modules.items[module].is_main)
        return;
    for (size_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (function->is_unknown && function->module == profile->modules.items[module].name)
            give_role(trimmer, id, INTERNAL);
    }
}

static struct error *assign_roles(struct trimmer *trimmer)
{
    const struct profile *profile = trimmer->profile;
    if (profile->kind == PROFILE_HEAP) {
        TRY(assign_role(trimmer, ENTRY, allocator_entries, OF_FUNCTION));
        TRY(assign_role(trimmer, INTERNAL, allocator_internals, OF_FUNCTION));
        TRY(assign_role(trimmer, INTERNAL, allocator_modules, OF_MODULE));
        if (profile->traits & TRAIT_STARTS_IN_ALLOCATOR)
            mark_stripped_allocator(trimmer);
    } else if (profile->kind == PROFILE_CONTENTION) {
        TRY(assign_role(trimmer, INTERNAL, lock_internals, OF_FUNCTION));
    } else if (profile->traits & TRAIT_SIGNAL_FRAMES) {
        TRY(assign_role(trimmer, HANDLER, signal_handlers, OF_FUNCTION));
    }
    struct error *fault = profile->drop_frames ? assign_cuts(trimmer) : NULL;
    if (!fault)
        return NULL;
    /* The fault is the file's, so it is no usage error. */
    struct error *error = error_create("%s; --all-frames ignores it", fault->message);
    error_destroy(fault);
    return error;
}

static uint8_t role_of(const struct trimmer *trimmer, uint32_t frame)
{
    return trimmer->roles[trimmer->profile->frames.items[frame].function];
}

static const char *module_of(const struct trimmer *trimmer, uint32_t frame)
{
    const struct profile *profile = trimmer->profile;
    return profile->functions.items[profile->frames.items[frame].function].module;
}

/* How many frames go, counted from the leaf. */
static size_t count_dropped(const struct trimmer *trimmer)
{
    enum { DEEPEST_ALLOCATOR = 24 };
    const uint32_t *frames = trimmer->frames.items;
    size_t count = trimmer->frames.count;
    size_t dropped = 0;
    bool entered = false;
    /* An allocator linked into the program has inner functions that no list could name. */
    for (size_t i = 0; i < count && i < dropped + DEEPEST_ALLOCATOR; i++) {
        uint8_t role = role_of(trimmer, frames[i]);
        if (i > dropped &&
            (entered || module_of(trimmer, frames[i]) != module_of(trimmer, frames[dropped])))
            break;
        if (role & ENTRY || (role & INTERNAL && i == dropped))
            dropped = i + 1;
        entered |= role & ENTRY;
    }
    /* Matches at the root, such as a runtime's own start, do not count. */
    while (count && role_of(trimmer, frames[count - 1]) & CUT)
        count--;
    while (count > dropped && !(role_of(trimmer, frames[count - 1]) & CUT))
        count--;
    return MAX(count, dropped);
}

/* The location of `frame` without the calls inlined into that frame. */
static uint32_t location_from(struct profile *profile, uint32_t frame)
{
    uint32_t id = profile->frames.items[frame].location;
    struct location whole = profile->locations.items[id];
    if (frame == whole.first_frame)
        return id;
    size_t count = whole.first_frame + whole.frame_count - frame;
    AUTO_FREE struct frame *outer = allocate(count, sizeof *outer);
    memcpy(outer, &profile->frames.items[frame], count * sizeof *outer);
    id = profile_add_named_location(profile, whole.address, outer, count);
    profile->locations.items[id].link_address = whole.link_address;
    profile->locations.items[id].runtime_address = whole.runtime_address;
    return id;
}

static void remove_locations(id_array *stack, size_t start, size_t count)
{
    stack->count -= count;
    memmove(stack->items + start, stack->items + start + count,
            (stack->count - start) * sizeof *stack->items);
}

static void trim_stack(void *context, uint32_t labels, id_array *stack)
{
    (void)labels;
    struct trimmer *trimmer = context;
    struct profile *profile = trimmer->profile;
    size_t handlers = 0;
    while (handlers + 1 < stack->count &&
           trimmer->roles[location_host(profile, stack->items[handlers + 1])->function] & HANDLER)
        handlers++;
    remove_locations(stack, 1, handlers);

    trimmer->frames.count = 0;
    array_each (id, stack)
        for (uint32_t i = 0; i < profile->locations.items[*id].frame_count; i++)
            array_push(&trimmer->frames, profile->locations.items[*id].first_frame + i);
    /* If the collector itself is all there is, its outermost frame takes the cost. */
    size_t dropped = count_dropped(trimmer);
    dropped = MIN(dropped, trimmer->frames.count - 1);
    size_t whole_locations = 0;
    for (size_t i = 0; i < dropped; i++)
        whole_locations += !frame_is_inlined(profile, trimmer->frames.items[i]);
    remove_locations(stack, 0, whole_locations);
    stack->items[0] = location_from(profile, trimmer->frames.items[dropped]);
}

struct error *drop_collector_frames(struct profile *profile)
{
    if (profile->evidence != EVIDENCE_STACKS)
        return NULL;
    AUTO_FREE uint8_t *roles = allocate_zeroed(profile->functions.count, 1);
    struct trimmer trimmer = {.profile = profile, .roles = roles};
    TRY(assign_roles(&trimmer));
    if (trimmer.any)
        profile_rewrite_stacks(profile, trim_stack, &trimmer);
    free(trimmer.frames.items);
    return NULL;
}
