#include "run/export.h"

#include "analysis/view/snapshot.h"
#include "base/compression.h"
#include "base/files.h"
#include "export/gmon.h"
#include "export/losses.h"
#include "export/names.h"
#include "formats/gperftools/symbolized.h"
#include "sources/output.h"
#include "sources/source.h"

static struct error *export_gmon(const struct report *report, struct buffer *out)
{
    return write_gmon(report->view->profile, GMON_TAGGED, out);
}

/* The format calls its values samples, whatever they are. */
static struct error *export_raw(const struct report *report, struct buffer *out)
{
    const struct view *view = report->view;
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(snapshot_create(view, SNAPSHOT_STACKS, &profile));
    uint32_t counts = profile_find_metric(profile, "samples");
    if (!view->options.metric && counts != NO_ID)
        profile->default_metric = counts;
    name_for_export(profile, view->options.keep_clones ? NAMING_KEEP_CLONES : 0);
    samples_round(&profile->samples);
    note_losses(report, profile, "raw",
                LOSS_UNIT | LOSS_ESTIMATE_MARK | (LOSSES_OF_PLAIN_STACKS & ~LOSS_INLINING));
    struct symbolized_contents contents = {
        .profile = profile,
        .samples = &profile->samples,
        .metric = profile->default_metric,
        .program = profile_main_module(profile) == NO_ID ? "program" : NULL};
    symbolized_write(&contents, report->warnings, out);
    return NULL;
}

static struct error *write_compressed(report_writer *write, const struct report *report,
                                      struct buffer *out)
{
    AUTO(buffer_deinit) struct buffer plain = {0};
    TRY(write(report, &plain));
    gzip_compress(buffer_bytes(&plain), out);
    return NULL;
}

struct error *export_proto_gzip(const struct report *report, struct buffer *out)
{
    return write_compressed(export_proto, report, out);
}

enum export_form export_form_of(const char *path)
{
    static const struct {
        const char *suffix;
        enum export_form form;
    } suffixes[] = {
        {".pb", EXPORT_PPROF},
        {".pprof", EXPORT_PPROF},
        {".folded", EXPORT_FOLDED},
        {".collapsed", EXPORT_FOLDED},
        {".callgrind", EXPORT_CALLGRIND},
        {".speedscope", EXPORT_SPEEDSCOPE},
        {".json", EXPORT_SPEEDSCOPE},
        {".gmon", EXPORT_GMON},
        {".raw", EXPORT_RAW},
    };
    struct text name = text_of(path ? path_base(path) : "");
    if (text_ends_with(name, ".gz"))
        name.length -= strlen(".gz");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends_with(name, suffixes[i].suffix))
            return suffixes[i].form;
    if (text_starts_with(name, "callgrind.out"))
        return EXPORT_CALLGRIND;
    return text_is(name, "gmon.sum") || text_is(name, "gmon.out") ? EXPORT_GMON : EXPORT_PPROF;
}

static struct error *export_profile(const struct report *report, struct buffer *out)
{
    static report_writer *const writers[] = {
        [EXPORT_PPROF] = export_proto,         [EXPORT_FOLDED] = export_folded,
        [EXPORT_CALLGRIND] = export_callgrind, [EXPORT_SPEEDSCOPE] = export_speedscope,
        [EXPORT_GMON] = export_gmon,           [EXPORT_RAW] = export_raw,
    };
    const struct export_settings *settings = report->settings;
    report_writer *write = writers[settings->form];
    return settings->compress ? write_compressed(write, report, out) : write(report, out);
}

struct error *export_loaded(const struct request *request, struct loaded *loaded,
                            struct warnings *warnings)
{
    const struct export_settings *settings = request->settings;
    if (settings->form == EXPORT_PPROF && loaded->profile->comments.count == MAX_COMMENTS)
        warnings_note(warnings, "the comments reach the limit of %d; any others are left out",
                      MAX_COMMENTS);
    if (settings->form != EXPORT_GMON)
        return run_report(request, loaded, export_profile, warnings);
    /* A view needs names, and this format has none. */
    struct report report = {.view = &(struct view){.profile = loaded->profile},
                            .settings = settings};
    AUTO(buffer_deinit) struct buffer contents = {0};
    TRY(export_profile(&report, &contents));
    return output_write_file(request->output, contents.data, contents.size);
}
