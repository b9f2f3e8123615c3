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
    if (settings->bare || strcmp(format, "svg") != 0)
        return run_graphviz(&dot, format, out);
    AUTO(buffer_deinit) struct buffer svg = {0};
    TRY(run_graphviz(&dot, format, &svg));
    write_movable_svg(out, buffer_string(&svg));
    return NULL;
}

struct error *run_picture(const struct request *request, struct loaded *loaded,
                          report_writer *write_report, struct warnings *warnings)
{
    /* Arcs keep their counts and recorded costs, if the picture can do without stacks. */
    bool uses_arcs = loaded->profile->evidence != EVIDENCE_STACKS && !request->needs_stacks;
    if (!loaded->before || request->load.drop_negative || uses_arcs)
        return run_report(request, loaded, write_report, warnings);
    uint32_t metric;
    TRY(choose_metric(loaded->profile, request->metric, &metric));
    AUTO(profile_release) struct profile *both = NULL;
    TRY(profile_of_sides(loaded->before, loaded->after, loaded->profile, metric, &both));
    return run_report_on(request, both, loaded, write_report, warnings);
}
