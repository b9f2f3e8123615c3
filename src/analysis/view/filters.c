#include "analysis/view/filters.h"

#include "analysis/view/picks.h"
#include "analysis/view/selector.h"
#include "analysis/view/wrappers.h"
#include "model/user_code.h"

enum mark {
    FOCUS = 1,
    IGNORE = 2,
    HIDE = 4,
    SHOW = 8,
    SHOW_FROM = 16,
    PRUNE_FROM = 32,
    LIBRARY = 64
};

/* Strings are interned, so each is matched only once. */
static bool place_matches(struct selector *selector, struct map *known, const char *place)
{
    uint32_t *matches = map_slot(known, (uintptr_t)place);
    if (*matches == NO_ID)
        *matches = selects_place(selector, place);
    return *matches;
}

struct marker {
    const struct profile *profile;
    bool keep_clones;
    uint8_t **marks;
};

static uint8_t *marks_of(const struct marker *marker)
{
    if (!*marker->marks)
        *marker->marks = allocate_zeroed(marker->profile->frames.count, 1);
    return *marker->marks;
}

static struct error *mark_matches(const struct marker *marker, const char *source,
                                  const char *option, enum mark mark)
{
    if (!source)
        return NULL;
    const struct profile *profile = marker->profile;
    AUTO(selector_deinit) struct selector selector;
    TRY(selector_init(&selector, profile, source, option));
    AUTO(map_deinit) struct map places = {0};
    AUTO_FREE uint32_t *names = ids_create(profile->functions.count);
    uint8_t *marks = marks_of(marker);
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        uint32_t owner = frame_function(profile, id, marker->keep_clones);
        const struct function *function = &profile->functions.items[owner];
        if (names[owner] == NO_ID)
            names[owner] = selects_name(&selector, owner, function->name);
        if (names[owner] ||
            (mark != PRUNE_FROM && (place_matches(&selector, &places, frame_file(profile, frame)) ||
                                    place_matches(&selector, &places, function->module))))
            marks[id] |= mark;
    }
    return pattern_check(selector.pattern);
}

struct error *mark_frames(const struct profile *profile, const struct view_options *options,
                          uint8_t **marks)
{
    struct marker marker = {profile, options->keep_clones, marks};
    TRY(mark_matches(&marker, options->focus, "--focus", FOCUS));
    TRY(mark_matches(&marker, options->ignore, "--ignore", IGNORE));
    TRY(mark_matches(&marker, options->hide, "--hide", HIDE));
    TRY(mark_matches(&marker, options->show, "--show", SHOW));
    TRY(mark_matches(&marker, options->show_from, "--show-from", SHOW_FROM));
    TRY(mark_matches(&marker, options->prune_from, "--prune-from", PRUNE_FROM));
    if (options->picked_focus || options->picked_ignore || options->picked_hide) {
        mark_picks(profile, options, options->picked_focus, marks_of(&marker), FOCUS);
        mark_picks(profile, options, options->picked_ignore, *marks, IGNORE);
        mark_picks(profile, options, options->picked_hide, *marks, HIDE);
    }
    for (uint32_t id = 0; options->blame_user_code && id < profile->frames.count; id++)
        marks_of(&marker)[id] |= is_user_code(profile, id) ? 0 : LIBRARY;
    /* An inlined call that is not shown still decides whether its stack is kept. */
    for (uint32_t id = 0; options->no_inlines && *marks && id < profile->frames.count; id++)
        if (frame_is_inlined(profile, id))
            (*marks)[id + 1] |= (*marks)[id] & (FOCUS | IGNORE);
    return NULL;
}

struct error *mark_wrappers(const struct profile *profile, const struct view_options *options,
                            const uint8_t *marks, bool **is_wrapper)
{
    if (!options->drops_wrappers)
        return NULL;
    AUTO_FREE uint8_t *wanted = NULL;
    struct marker marker = {profile, options->keep_clones, &wanted};
    TRY(mark_matches(&marker, options->subject, "the pattern", PRUNE_FROM));
    for (size_t id = 0; marks && id < profile->frames.count; id++)
        marks_of(&marker)[id] |= marks[id] & (SHOW | SHOW_FROM | PRUNE_FROM);
    *is_wrapper = find_wrappers(profile, wanted);
    return NULL;
}

static void drop_leaves(id_array *frames, size_t count)
{
    frames->count -= count;
    memmove(frames->items, frames->items + count, frames->count * sizeof *frames->items);
}

/* The position nearest the leaf whose marks, under `mask`, are `wanted`; else 0. */
static size_t first_marked(const uint8_t *marks, const id_array *frames, uint8_t mask,
                           uint8_t wanted)
{
    for (size_t i = 0; i < frames->count; i++)
        if ((marks[frames->items[i]] & mask) == wanted)
            return i;
    return 0;
}

void filter_frames(const uint8_t *marks, const struct view_options *options, id_array *frames)
{
    unsigned seen = 0;
    size_t kept = 0;
    array_each (frame, frames) {
        seen |= marks[*frame];
        if (!(marks[*frame] & HIDE) && (!options->show || marks[*frame] & SHOW))
            frames->items[kept++] = *frame;
    }
    bool discarded =
        seen & IGNORE || ((options->focus || options->picked_focus) && !(seen & FOCUS));
    frames->count = discarded ? 0 : kept;

    while (options->show_from && frames->count && !(marks[array_last(frames)] & SHOW_FROM))
        frames->count--;
    if (seen & PRUNE_FROM)
        drop_leaves(frames, first_marked(marks, frames, PRUNE_FROM, PRUNE_FROM));
    if (seen & LIBRARY)
        drop_leaves(frames, first_marked(marks, frames, LIBRARY, 0));
}
