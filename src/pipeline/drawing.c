#include "pipeline/drawing.h"

#include "sources/source.h"
#include "sources/tool.h"

struct error *draw_graph(const struct report *report, const struct dot_settings *settings,
                         const char *format, struct buffer *out)
{
    if (strcmp(format, "dot") == 0) {
        write_dot(out, report, settings);
        return NULL;
    }
    AUTO(buffer_deinit) struct buffer dot = {0};
    write_dot(&dot, report, settings);
    AUTO_FREE char *option = string_format("-T%s", format);
    return tool_filter((const char *[]){"dot", option, NULL}, "graphviz", source_bytes(&dot), out);
}
