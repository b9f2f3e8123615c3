#include "run/drawing.h"

#include "analysis/compare/sides.h"
#include "sources/source.h"
#include "sources/tool.h"

struct error *run_graphviz(const struct buffer *dot, const char *format, struct buffer *out)
{
    AUTO_FREE char *option = string_format("-T%s", format);
    return tool_filter((const char *[]){"dot", option, NULL}, "graphviz", buffer_bytes(dot), out);
}

struct error *draw_graph(const struct report *report, const struct dot_settings *settings,
                         const char *format, struct buffer *out)
{
    if (strcmp(format, "dot") == 0) {
        write_dot(out, report, settings);
        return NULL;
    }
    AUTO(buffer_deinit) struct buffer dot = {0};
    write_dot(&dot, report, settings);
    return run_graphviz(&dot, format, out);
}

struct error *run_picture(const struct request *request, struct loaded *loaded,
                          report_writer *write_report, struct warnings *warnings)
{
    if (!loaded->before || request->load.drop_negative)
        return run_report(request, loaded, write_report, warnings);
    AUTO(view_deinit) struct view difference = {0};
    AUTO(profile_release) struct profile *both = NULL;
    TRY(view_init(&difference, loaded->profile,
                  &(struct view_options){.metric = request->view.metric}));
    TRY(profile_of_sides(loaded->before, loaded->after, &difference, &both));
    return run_report_on(request, loaded, both, write_report, warnings);
}

struct error *run_report_on(const struct request *request, struct loaded *loaded,
                            struct profile *profile, report_writer *write_report,
                            struct warnings *warnings)
{
    struct profile *own = loaded->profile;
    loaded->profile = profile;
    struct error *error = run_report(request, loaded, write_report, warnings);
    loaded->profile = own;
    return error;
}
