#include "load/expansion.h"

#include "base/budget.h"

static size_t length_of(const char *string)
{
    return string ? strlen(string) : 0;
}

static size_t function_length(const struct function *function)
{
    return length_of(function->name) + length_of(function->file) + length_of(function->module);
}

/* Without one, a use of a name costs little more than the row that refers to it. */
static bool has_long_string(const struct profile *profile)
{
    enum { LONG_STRING = 512 };
    array_each (string, &profile->strings.strings)
        if (string->length > LONG_STRING)
            return true;
    return false;
}

static struct error *spend_on_text(const struct profile *profile)
{
    array_each (function, &profile->functions)
        TRY(budget_spend(function_length(function)));
    array_each (frame, &profile->frames)
        TRY(budget_spend(function_length(&profile->functions.items[frame->function]) +
                         length_of(frame->file)));
    array_each (id, &profile->label_sets.items) {
        const struct label *label = &profile->labels.items[*id];
        TRY(budget_spend(length_of(label->key) + length_of(label->text) + length_of(label->unit)));
    }
    return NULL;
}

/* Nearly every profile passes this, which need not look into the stacks. */
static bool frames_surely_fit(const struct profile *profile, uint64_t room)
{
    uint32_t most_frames = 1;
    array_each (location, &profile->locations)
        most_frames = MAX(most_frames, location->frame_count);
    uint64_t locations = 0;
    for (size_t row = 0; row < profile->samples.rows.count; row++)
        locations += samples_stack(&profile->samples, row).count;
    return locations <= room / sizeof(uint32_t) / most_frames;
}

static struct error *spend_on_frames(const struct profile *profile)
{
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        struct ids stack = samples_stack(&profile->samples, row);
        uint64_t frames = 0;
        for (size_t i = 0; i < stack.count; i++)
            frames += MAX(profile->locations.items[stack.items[i]].frame_count, 1);
        TRY(budget_spend_frames(frames));
    }
    return NULL;
}

struct error *check_expansion(const struct profile *profile, uint64_t max_size)
{
    AUTO(budget_close) struct budget budget;
    budget_open(&budget, profile->origins.items[0].name, profile->stored_size, max_size);
    /* Few reports hold all this at once, so a tight cap on memory does not rule it out. */
    budget.account.limit = MAX(budget.account.limit, 512 << 20);
    if (has_long_string(profile))
        TRY(error_prefix(spend_on_text(profile), "with its names written out at each use"));
    if (frames_surely_fit(profile, budget.account.limit - budget.account.taken))
        return NULL;
    return error_prefix(spend_on_frames(profile), "with every sample's frames written out");
}
