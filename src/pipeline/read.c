#include "pipeline/read.h"

#include "model/merge.h"
#include "sources/source.h"

struct error *read_profile(const char *path, const struct read_options *options,
                           struct warnings *warnings, struct profile **profile)
{
    *profile = NULL;
    AUTO(buffer_deinit) struct buffer contents = {0};
    TRY(source_read(path, options->max_size, &contents));
    struct input input = {source_name(path), source_bytes(&contents), *options, warnings};
    *profile = profile_create();
    struct error *error = format_read(&input, *profile);
    if (error)
        profile_release(profile);
    return error;
}

struct error *read_profiles(const string_array *paths, const struct load_options *options,
                            struct warnings *warnings, struct profile **sum)
{
    TRY(read_profile(paths->items[0], &options->read, warnings, sum));
    for (size_t i = 1; i < paths->count; i++) {
        AUTO(profile_release) struct profile *more = NULL;
        TRY(read_profile(paths->items[i], &options->read, warnings, &more));
        TRY(profile_merge(*sum, more, 1, warnings));
    }
    return NULL;
}
