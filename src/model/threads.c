#include "model/threads.h"

#include <inttypes.h>

#include "model/builder.h"

static void add_label(struct profile *profile, id_array *labels, const char *key, const char *text)
{
    if (!text)
        return;
    struct label label = {.key = profile_string(profile, key), .text = text};
    array_push(labels, profile_add_label(profile, label));
}

uint32_t profile_add_thread(struct profile *profile, const char *process, int64_t pid,
                            const char *thread, int64_t tid)
{
    AUTO_FREE id_array labels = {0};
    AUTO_FREE char *pid_text = pid >= 0 ? string_format("%" PRId64, pid) : NULL;
    AUTO_FREE char *tid_text = tid >= 0 ? string_format("%" PRId64, tid) : NULL;
    add_label(profile, &labels, PROCESS_LABEL, process);
    add_label(profile, &labels, PROCESS_ID_LABEL, profile_string(profile, pid_text));
    add_label(profile, &labels, THREAD_LABEL, thread);
    add_label(profile, &labels, THREAD_ID_LABEL, profile_string(profile, tid_text));
    return profile_add_label_set(profile, labels.items, labels.count);
}
