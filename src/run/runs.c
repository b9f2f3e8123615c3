#include "run/runs.h"

#include "analysis/compare/runs.h"
#include "analysis/compare/sides.h"
#include "base/files.h"
#include "load/dump_names.h"
#include "load/read.h"
#include "sources/folder.h"
#include "sources/source.h"
#include "symbols/binary/open.h"

/* The loading of runs that come from one build. */
struct side {
    const struct request *request;
    const struct inputs *inputs;
    const string_array *spare_programs; /* the other side's, for profiles that cannot find theirs */
    struct warnings *warnings;
    string_array *names; /* of the runs so far, also the other side's */
    struct loaded *loaded;
    double_array *times; /* gets when each run was taken, in seconds */
};

static struct error *collect(const string_array *operands, const struct load_options *options,
                             struct warnings *warnings, struct inputs *inputs)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    array_each (operand, operands) {
        size_t before = files.count;
        if (is_folder(*operand))
            TRY(folder_list(*operand, &files));
        else
            array_push(&files, string_copy(*operand));
        if (files.count == before)
            return error_create("%s: there are no files in this folder", *operand);
    }
    return inputs_collect(inputs, &files, options, warnings);
}

static struct error *give_programs(const struct side *side, struct draft *draft)
{
    const struct profile *profile = draft->batches.list.items[0].profile;
    const string_array *programs = &side->inputs->programs;
    uint32_t main_module = profile_main_module(profile);
    const char *path = main_module == NO_ID ? NULL : profile->modules.items[main_module].path;
    if (!programs->count && side->spare_programs && !(path && is_regular_file(path)))
        programs = side->spare_programs;
    array_each (program, programs)
        TRY(bindings_give(&draft->programs, *program));
    return NULL;
}

/*
 * Histograms and arcs have no labels to tell runs apart, so each such run is named by itself. It is
 * replaced by its self costs, with its callers only as estimated stacks.
 */
static struct error *name_alone(const struct side *side, struct profile **run)
{
    const struct request *request = side->request;
    AUTO(draft_deinit) struct draft draft = {0};
    AUTO(loaded_deinit) struct loaded named = {0};
    TRY(batches_add(&draft.batches, *run, side->warnings));
    TRY(give_programs(side, &draft));
    TRY(draft_finish(&draft, &request->load, side->warnings, &named));

    struct slice_options options = {.needs_stacks = request->needs_stacks,
                                    .warnings = side->warnings};
    TRY(choose_metric(named.profile, request->metric, &options.metric));
    AUTO(view_deinit) struct view view = {0};
    TRY(view_init(&view, named.profile, &request->view));
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, &view, options);
    *run = profile_of_stacks(&slice);
    return NULL;
}

static struct error *load_side(const struct side *side)
{
    const struct load_options *options = &side->request->load;

    AUTO(binary_release) struct binary *program = NULL;
    if (side->inputs->programs.count)
        TRY(binary_open(side->inputs->programs.items[0], &program));
    struct reading reading;
    reading_init(&reading, options, &side->inputs->programs, program);
    AUTO(draft_deinit) struct draft draft = {0};
    bool needs_naming = false;
    progress_step(options->progress, "reading", side->inputs->profiles.count);
    array_each (path, &side->inputs->profiles) {
        struct profile *run;
        TRY(read_or_skip_profile(*path, &reading.options, options->keep_going, side->warnings,
                                 &run));
        progress_advance(options->progress, 1);
        if (!run)
            continue;
        if (run->evidence == EVIDENCE_STACKS)
            needs_naming = true;
        else
            TRY(name_alone(side, &run));
        array_push(side->times, (double)run->start_time / 1e9);
        mark_run(run, side->names->count);
        TRY(batches_add(&draft.batches, run, side->warnings));
        array_push(side->names, string_copy(source_name(*path)));
    }
    if (!draft.batches.list.count)
        return error_create("none of the profiles could be read");
    TRY(give_programs(side, &draft));
    if (needs_naming)
        return draft_finish(&draft, options, side->warnings, side->loaded);
    return draft_accept(&draft, side->warnings, side->loaded);
}

static struct error *check_options(const struct request *request)
{
    if (request->load.bases.count)
        return error_usage("--base does not apply where profiles are compared with each other");
    if (request->view.mean)
        return error_usage("--mean does not apply where profiles are compared with each other");
    return NULL;
}

struct error *load_comparison(const string_array *old, const string_array *new,
                              const struct request *request, struct warnings *warnings,
                              struct runs *runs)
{
    TRY(check_options(request));
    struct load_options unlisted = request->load;
    unlisted.files_from = NULL;
    AUTO(inputs_deinit) struct inputs old_inputs = {0};
    AUTO(inputs_deinit) struct inputs new_inputs = {0};
    TRY(collect(old, &unlisted, warnings, &old_inputs));
    TRY(collect(new, &request->load, warnings, &new_inputs));
    if (!old_inputs.profiles.count || !new_inputs.profiles.count)
        return error_usage("the %s side has no profile; give OLD... --vs NEW...",
                           old_inputs.profiles.count ? "new" : "old");

    AUTO(loaded_deinit) struct loaded before = {0};
    TRY(load_side(&(struct side){request, &old_inputs, &new_inputs.programs, warnings, &runs->names,
                                 &before, &runs->times}));
    bindings_deinit(&before.bindings);
    runs->old_count = runs->names.count;
    TRY(load_side(&(struct side){request, &new_inputs, &old_inputs.programs, warnings, &runs->names,
                                 &runs->loaded, &runs->times}));
    runs->times.count = 0; /* two sides are no series */
    return load_join_builds(&runs->loaded, &before, warnings);
}

static void settle_times(double_array *times)
{
    double first = times->items[0];
    bool are_usable = first > 0 && array_last(times) > first;
    for (size_t i = times->count; i-- > 0;) {
        are_usable &= !i || times->items[i] >= times->items[i - 1];
        times->items[i] -= first;
    }
    times->count = are_usable ? times->count : 0;
}

struct error *load_series(const string_array *operands, const struct request *request,
                          struct warnings *warnings, struct runs *runs)
{
    TRY(check_options(request));
    AUTO(inputs_deinit) struct inputs inputs = {0};
    TRY(collect(operands, &request->load, warnings, &inputs));
    if (!request->load.files_from && operands->count == inputs.programs.count + 1)
        keep_recorded_series(&inputs.profiles, warnings);
    if (inputs.profiles.count < 2)
        return error_usage(
            "a trend needs at least two dumps; `hotarc record --heap` makes a series");
    sort_dump_names(&inputs.profiles);
    note_mixed_dumps(&inputs.profiles, warnings);
    TRY(load_side(&(struct side){request, &inputs, NULL, warnings, &runs->names, &runs->loaded,
                                 &runs->times}));
    settle_times(&runs->times);
    return runs->names.count < 2 ? error_create("only one of the dumps could be read") : NULL;
}

void runs_deinit(struct runs *runs)
{
    loaded_deinit(&runs->loaded);
    owned_strings_deinit(&runs->names);
    free(runs->times.items);
    *runs = (struct runs){0};
}
