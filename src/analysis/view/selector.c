#include "analysis/view/selector.h"

#include "analysis/view/name_forms.h"
#include "base/escape.h"
#include "base/files.h"

#define ELLIPSIS "…"

/* How a text fits a name. Only the best fit in a profile counts. */
enum name_fit { FIT_NONE, FIT_CUT, FIT_WHOLE };

struct name_search {
    struct text wanted;
    char *word; /* one that every fitting name has, which spares most of them the work */
    struct buffer form, shown;
};

static bool is_word_character(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static char *leading_word(struct text text)
{
    size_t start = text.length && strchr("(<[", text.data[0]);
    size_t end = start;
    while (end < text.length && is_word_character(text.data[end]))
        end++;
    return string_copy_n(text.data + start, end - start);
}

static enum name_fit fit_of(struct text wanted, struct text shown)
{
    if (text_equal(wanted, shown))
        return FIT_WHOLE;
    for (const char *cut = wanted.data;
         (cut = text_find(text_between(cut, text_end(wanted)), ELLIPSIS)); cut++) {
        struct text head = text_between(wanted.data, cut);
        struct text tail = text_between(cut + strlen(ELLIPSIS), text_end(wanted));
        if (head.length + tail.length < shown.length &&
            text_equal(head, (struct text){shown.data, head.length}) &&
            text_equal(tail, text_after(shown, shown.length - tail.length)))
            return FIT_CUT;
    }
    return FIT_NONE;
}

/* As it stands, and as a terminal shows it. */
static enum name_fit fit_shown(struct name_search *search, const char *text)
{
    search->shown.size = 0;
    escape_plain(&search->shown, text);
    enum name_fit raw = fit_of(search->wanted, text_of(text));
    enum name_fit escaped = fit_of(search->wanted, text_of(buffer_string(&search->shown)));
    return MAX(raw, escaped);
}

/* The search's form, alone and with what tells equal names apart: " (file) [module]". */
static enum name_fit fit_qualified(struct name_search *search, const struct function *function)
{
    struct buffer *form = &search->form;
    enum name_fit best = fit_shown(search, buffer_string(form));
    if (!strchr(")]", text_end(search->wanted)[-1]))
        return best;
    const char *files[] = {NULL, function->file ? path_base(function->file) : NULL, function->file};
    size_t length = form->size;
    for (size_t i = 0; i < 2 * COUNT_OF(files); i++) {
        form->size = length;
        if (files[i / 2])
            buffer_printf(form, " (%s)", files[i / 2]);
        if (i % 2 && function->module)
            buffer_printf(form, " [%s]", function->module);
        enum name_fit fit = form->size > length ? fit_shown(search, buffer_string(form)) : FIT_NONE;
        best = MAX(best, fit);
    }
    return best;
}

static enum name_fit fit_function(struct name_search *search, const struct function *function)
{
    if (!function->name || !strstr(function->name, search->word))
        return FIT_NONE;
    bool is_parsed = !is_longer_than(function->name, LONGEST_PARSED_NAME);
    enum name_fit best = FIT_NONE;
    for (enum shortening how = is_parsed ? DROP_BOTH : KEEP_ALL; how <= KEEP_ALL; how++) {
        search->form.size = 0;
        shorten_name(function->name, how, &search->form);
        enum name_fit fit = fit_qualified(search, function);
        best = MAX(best, fit);
    }
    search->form.size = 0;
    write_bare_name(&search->form, is_parsed ? function->name : "");
    const char *bare = buffer_string(&search->form);
    const char *forms[] = {after_return_type(function->name), bare, innermost_part(bare)};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        enum name_fit fit = fit_shown(search, forms[i]);
        best = MAX(best, fit);
    }
    return best;
}

static enum name_fit fit_place(struct name_search *search, struct map *fits, const char *place)
{
    uint32_t *fit = place ? map_slot(fits, (uintptr_t)place) : NULL;
    if (fit && *fit == NO_ID) {
        AUTO_FREE char *bracketed = string_format("[%s]", place); /* a module among files */
        const char *forms[] = {place, path_base(place), bracketed};
        *fit = FIT_NONE;
        for (size_t i = 0; i < COUNT_OF(forms) && strstr(place, search->word); i++) {
            enum name_fit found = fit_shown(search, forms[i]);
            *fit = MAX(*fit, found);
        }
    }
    return fit ? *fit : FIT_NONE;
}

/* Marks what `wanted` names. False if it names nothing. */
static bool find_named(struct selector *selector, const struct profile *profile, struct text wanted)
{
    struct name_search search = {wanted, leading_word(wanted)};
    AUTO_FREE uint8_t *fits = allocate_zeroed(profile->functions.count, 1);
    AUTO(map_deinit) struct map places = {0};
    enum name_fit best = FIT_NONE;
    for (size_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        fits[id] = (uint8_t)fit_function(&search, function);
        enum name_fit of_module = fit_place(&search, &places, function->module);
        best = MAX(best, MAX(fits[id], of_module));
    }
    array_each (frame, &profile->frames) {
        enum name_fit of_file = fit_place(&search, &places, frame_file(profile, frame));
        best = MAX(best, of_file);
    }
    for (size_t id = 0; best && id < profile->functions.count; id++)
        selector->is_named[id] = fits[id] == best;
    for (const struct map_entry *at = places.entries; best && at < places.entries + places.capacity;
         at++)
        if (at->used && at->id == best)
            *map_slot(&selector->named_places, at->key) = true;
    free(search.word);
    buffer_deinit(&search.form);
    buffer_deinit(&search.shown);
    return best != FIT_NONE;
}

/* Without what a row adds to a name: an address, " FILE:LINE", " #2" or " (inlined)". */
static struct text undecorated(struct text text)
{
    if (text_ends_with(text, " (inlined)"))
        text.length -= strlen(" (inlined)");
    for (const char *mark = "#:"; *mark; mark++) {
        size_t end = text.length;
        while (end && is_digit(text.data[end - 1]))
            end--;
        const char *blank = memrchr(text.data, ' ', end);
        if (end < text.length && blank && text.data[end - 1] == *mark)
            text = text_between(text.data, blank);
    }
    const char *blank = memchr(text.data, ' ', text.length);
    return blank && text_starts_with(text, "0x") ? text_between(blank + 1, text_end(text)) : text;
}

struct error *selector_init(struct selector *selector, const struct profile *profile,
                            const char *text, const char *option)
{
    *selector = (struct selector){text, allocate_zeroed(profile->functions.count, sizeof(bool))};
    bool has_pattern_characters = strpbrk(text, "\\^$.|?*+()[]{}") || strstr(text, ELLIPSIS);
    /* A plain word finds its own name as a pattern. `a::b` may be short for `a<int>::b`. */
    bool may_be_name = has_pattern_characters || strpbrk(text, ": ");
    struct text whole = text_of(text);
    struct text inner = undecorated(whole);
    bool is_name =
        may_be_name &&
        (find_named(selector, profile, whole) ||
         (inner.length && inner.length < whole.length && find_named(selector, profile, inner)));
    return is_name && has_pattern_characters ? NULL
                                             : pattern_create(text, option, &selector->pattern);
}

void selector_deinit(struct selector *selector)
{
    free(selector->is_named);
    map_deinit(&selector->named_places);
    pattern_release(&selector->pattern);
}

bool selects_name(struct selector *selector, uint32_t function, const char *name)
{
    if (function != NO_ID && selector->is_named[function])
        return true;
    if (!selector->pattern || !name)
        return name && strcmp(name, selector->text) == 0;
    const char *proper = after_return_type(name);
    if (pattern_matches(selector->pattern, proper))
        return true;
    /* Reports hide the return type, so it counts only for a pattern that goes on into the name. */
    if (proper == name || !pattern_matches(selector->pattern, name))
        return false;
    AUTO_FREE char *type = string_copy_n(name, (size_t)(proper - name));
    return !pattern_matches(selector->pattern, type);
}

bool selects_place(struct selector *selector, const char *place)
{
    return place && (map_get(&selector->named_places, (uintptr_t)place) != NO_ID ||
                     pattern_matches(selector->pattern, path_base(place)) ||
                     (strchr(selector->text, '/') && pattern_matches(selector->pattern, place)));
}
