#include "analysis/view/label_filter.h"

#include <math.h>

#include "base/pattern.h"
#include "model/units.h"

/* One side of a range, in nanoseconds or bytes if it has a unit. */
static bool parse_bound(struct text text, double open_value, double *bound)
{
    *bound = open_value;
    if (!text.length)
        return true;
    if (!text_take_double(&text, bound))
        return false;
    const struct unit_name *unit = unit_named(text);
    *bound *= unit ? unit->size : 1;
    return unit || !text.length;
}

static bool parse_range(struct text text, double *low, double *high)
{
    bool is_range = text_find(text, ":") != NULL;
    struct text first = text_take_until(&text, ':');
    return first.length + text.length > 0 && parse_bound(first, -INFINITY, low) &&
           parse_bound(is_range ? text : first, INFINITY, high);
}

static bool in_range(const struct label *label, double low, double high)
{
    double value = (double)label->number;
    if (label->text) { /* thread and process ids are text */
        struct text digits = text_of(label->text);
        if (!text_take_double(&digits, &value) || digits.length)
            return false;
    }
    const struct unit_name *unit = label->unit ? unit_named(text_of(label->unit)) : NULL;
    value *= unit ? unit->size : 1;
    return value >= low && value <= high;
}

/* Marks in `matching` the labels that one comma-separated term matches. */
static struct error *match_term(const struct profile *profile, struct text key, struct text term,
                                const char *option, bool *matching)
{
    double low = 0;
    double high = 0;
    AUTO_FREE char *source = string_copy_n(term.data, term.length);
    AUTO(pattern_release) struct pattern *pattern = NULL;
    if (!parse_range(term, &low, &high))
        TRY(pattern_create(source, option, &pattern));
    for (size_t id = 0; id < profile->labels.count; id++) {
        const struct label *label = &profile->labels.items[id];
        if (key.length && !text_is(key, label->key))
            continue;
        AUTO_FREE char *pair = label->text ? string_format("%s:%s", label->key, label->text) : NULL;
        matching[id] |= pattern ? pattern_matches(pattern, key.length ? label->text : pair)
                                : in_range(label, low, high);
    }
    return pattern_check(pattern);
}

static bool set_has_match(const struct profile *profile, uint32_t set, const bool *matching)
{
    struct ids labels = sequences_get(&profile->label_sets, set);
    for (size_t i = 0; i < labels.count; i++)
        if (matching[labels.items[i]])
            return true;
    return false;
}

static struct error *apply_condition(const struct profile *profile, const char *condition,
                                     const char *option, bool keep, bool **passes)
{
    size_t set_count = sequences_count(&profile->label_sets);
    struct text terms = text_of(condition);
    struct text key = strchr(condition, '=') ? text_take_until(&terms, '=') : (struct text){"", 0};

    AUTO_FREE uint32_t *terms_matched = allocate_zeroed(set_count, sizeof *terms_matched);
    uint32_t term_count = 0;
    do {
        AUTO_FREE bool *matching = allocate_zeroed(profile->labels.count, sizeof *matching);
        TRY(match_term(profile, key, text_take_until(&terms, ','), option, matching));
        for (uint32_t set = 0; set < set_count; set++)
            terms_matched[set] += set_has_match(profile, set, matching);
        term_count++;
    } while (terms.length);

    if (!*passes)
        *passes = memset(allocate(set_count, sizeof(bool)), true, set_count);
    for (size_t set = 0; set < set_count; set++)
        (*passes)[set] &= (terms_matched[set] >= (key.length ? 1 : term_count)) == keep;
    return NULL;
}

struct error *label_filter_apply(const struct profile *profile, const struct view_options *options,
                                 bool **passes)
{
    array_each (condition, &options->label_focus)
        TRY(apply_condition(profile, *condition, "--label", true, passes));
    array_each (condition, &options->label_ignore)
        TRY(apply_condition(profile, *condition, "--ignore-label", false, passes));
    return NULL;
}
