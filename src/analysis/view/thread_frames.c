#include "analysis/view/thread_frames.h"

#include "base/buffer.h"
#include "model/builder.h"
#include "model/threads.h"
#include "model/units.h"

/* NULL if the set has no such label; else the caller frees it. */
static char *label_value(const struct profile *profile, uint32_t set, const char *key)
{
    const struct label *label = profile_find_label(profile, set, key);
    return label ? label_format(label) : NULL;
}

/* "worker-12" becomes "worker-*". A digit between letters, as in "h2server", is part of a word. */
static void add_pool_name(struct buffer *out, const char *name)
{
    while (*name) {
        size_t digits = strspn(name, "0123456789");
        bool is_number = digits && (!name[digits] || strchr(" -_/:#.)]", name[digits]));
        size_t length = MAX(digits, 1);
        buffer_add(out, is_number ? "*" : name, is_number ? 1 : length);
        name += length;
    }
}

static void describe(const struct profile *profile, uint32_t set, enum granularity granularity,
                     bool shows_ids, struct buffer *out)
{
    bool is_process = granularity == BY_PROCESS;
    AUTO_FREE char *name = label_value(profile, set, is_process ? PROCESS_LABEL : THREAD_LABEL);
    AUTO_FREE char *id = label_value(profile, set, is_process ? PROCESS_ID_LABEL : THREAD_ID_LABEL);
    const char *kind = is_process ? "process" : "thread";
    if (!name && !id)
        buffer_printf(out, "[no %s]", kind);
    else if (granularity == BY_POOL)
        add_pool_name(out, name ? name : "[unnamed]");
    else if (id && (shows_ids || !name))
        buffer_printf(out, "%s (%s)", name ? name : kind, id);
    else
        buffer_puts(out, name);
}

bool names_threads(const struct profile *profile, enum granularity granularity)
{
    bool is_process = granularity == BY_PROCESS;
    array_each (label, &profile->labels)
        if (strcmp(label->key, is_process ? PROCESS_LABEL : THREAD_LABEL) == 0 ||
            strcmp(label->key, is_process ? PROCESS_ID_LABEL : THREAD_ID_LABEL) == 0)
            return true;
    return !profile->samples.rows.count;
}

struct error *require_threads(const struct profile *profile, enum granularity granularity)
{
    if (!names_threads(profile, granularity))
        return error_create("%s: this profile does not say which %s did what; those from "
                            "`hotarc record` and perf do",
                            profile_file_name(profile),
                            granularity == BY_PROCESS ? "process" : "thread");
    return NULL;
}

struct error *add_thread_frames(struct profile *profile, enum granularity granularity,
                                bool shows_ids, uint32_t **frames)
{
    TRY(require_threads(profile, granularity));
    uint32_t *of_set = *frames = ids_create(sequences_count(&profile->label_sets));
    array_each (row, &profile->samples.rows) {
        if (of_set[row->labels] != NO_ID)
            continue;
        AUTO(buffer_deinit) struct buffer name = {0};
        describe(profile, row->labels, granularity, shows_ids, &name);
        uint32_t location = profile_add_mark(profile, buffer_string(&name));
        of_set[row->labels] = profile->locations.items[location].first_frame;
    }
    return NULL;
}
