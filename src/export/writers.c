#include <fnmatch.h>

#include "base/compression.h"
#include "base/files.h"
#include "export/writer.h"

#define EACH_WRITER(X) \
    X(pprof)           \
    X(folded)          \
    X(callgrind)       \
    X(speedscope)      \
    X(gmon)            \
    X(raw)

#define DECLARE(name) extern const struct writer name##_writer;
#define LIST(name) &name##_writer,
#define NAME(name) #name,
EACH_WRITER(DECLARE)
const struct writer *const writers[] = {EACH_WRITER(LIST) NULL};
const char *const writer_names[] = {"", EACH_WRITER(NAME) NULL};

const struct writer *writer_for_path(const char *path)
{
    struct text whole = text_of(path ? path_base(path) : "");
    AUTO_FREE char *name = string_copy_n(
        whole.data, whole.length - (text_ends_with(whole, ".gz") ? strlen(".gz") : 0));
    /* An ending outranks a beginning: callgrind.out.raw is raw. */
    const struct writer *by_beginning = writers[0];
    for (const struct writer *const *writer = writers; *writer; writer++) {
        for (const char *const *pattern = (*writer)->file_names; *pattern; pattern++) {
            if (fnmatch(*pattern, name, 0) == 0 && **pattern == '*')
                return *writer;
            by_beginning = fnmatch(*pattern, name, 0) == 0 ? *writer : by_beginning;
        }
    }
    return by_beginning;
}

struct error *export_write(const struct writer *writer, const struct export_job *job, bool gzip,
                           struct buffer *out)
{
    if (!gzip && !writer->is_gzipped)
        return writer->write(job, out);
    AUTO(buffer_deinit) struct buffer plain = {0};
    TRY(writer->write(job, &plain));
    gzip_compress(buffer_bytes(&plain), out);
    return NULL;
}

struct error *export_whole(const struct profile *profile, uint32_t metric, struct buffer *out)
{
    AUTO(warnings_deinit) struct warnings losses = {0};
    AUTO(view_deinit) struct view view = {0};
    TRY(view_init(&view, profile, &(struct view_options){0}));
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, &view, (struct slice_options){metric});
    return export_write(&pprof_writer, &(struct export_job){profile, &slice, .warnings = &losses},
                        true, out);
}
