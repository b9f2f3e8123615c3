/* V8's .cpuprofile, from Node and Chrome: one run. */
#include "formats/viewers/v8.h"

static bool recognize_cpuprofile(const struct input *input)
{
    static const char *const paths[] = {"nodes..callFrame", "nodes..functionName",
                                        "timeDeltas",       "head.functionName",
                                        "head.hitCount",    "profile.nodes..callFrame"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (json_has(input, paths[i]))
            return !json_has(input, "head.selfSize"); /* as in a heap profile */
    return false;
}

static struct error *read_cpuprofile(const struct input *input, struct profile *profile)
{
    AUTO(v8_reader_deinit) struct v8_reader reader = {profile};
    AUTO(v8_run_deinit) struct v8_run run = {0};
    AUTO(json_deinit) struct json json;
    json_open(&json, input);
    json_each_member (&json) {
        if (json_at(&json, "profile")) { /* the inspector's reply, saved whole */
            json_each_member (&json)
                v8_read_member(&reader, &json, &run);
        } else {
            v8_read_member(&reader, &json, &run);
        }
    }
    TRY(json_finish(&json, input));
    if (!run.has_nodes)
        return error_create("a .cpuprofile needs \"nodes\" or \"head\" in its outermost object");
    v8_begin(&reader);
    TRY(v8_add_run(&reader, &run, NO_LABELS, &(int64_t){INT64_MIN}));
    return v8_finish(&reader, input);
}

const struct format cpuprofile_format = {
    "cpuprofile",          "V8 CPU profile, from Node or Chrome",
    recognize_cpuprofile,  read_cpuprofile,
    .reads_streams = true, .is_text = true};
