#include "compat/gprof/symspec.h"

#include "base/files.h"
#include "symbols/name/demangle.h"

struct symspec symspec_parse(struct text written)
{
    struct symspec spec = {.written = written, .name = written};
    const char *colon = memrchr(written.data, ':', written.length);
    if (colon) {
        spec.file = text_between(written.data, colon);
        spec.name = text_between(colon + 1, text_end(written));
    } else if (memchr(written.data, '.', written.length)) {
        spec.file = written;
        spec.name.length = 0;
    }
    if (spec.name.length && is_digit(spec.name.data[0]) && text_take_u64(&spec.name, &spec.line))
        spec.name.length = 0;
    return spec;
}

static bool fits(const struct symspec *spec, const struct routine *routine)
{
    return (!spec->name.length || text_is(spec->name, routine->name)) &&
           (!spec->line || spec->line == routine->line) &&
           (!spec->file.length || (routine->file && text_is(spec->file, path_base(routine->file))));
}

static bool is_called(struct text wanted, const char *name, struct buffer *scratch)
{
    scratch->size = 0;
    demangle(name, scratch);
    const char *demangled = buffer_string(scratch);
    return text_is(wanted, name) ||
           (strncmp(demangled, wanted.data, wanted.length) == 0 &&
            (demangled[wanted.length] == '\0' || demangled[wanted.length] == '('));
}

void symspec_find(const struct symspec *spec, const struct routine_graph *graph, id_array *matches)
{
    matches->count = 0;
    for (uint32_t id = 0; id < graph->starts.count; id++)
        if (fits(spec, &graph->routines.items[id]))
            array_push(matches, id);
    if (matches->count)
        return;
    AUTO(buffer_deinit) struct buffer scratch = {0};
    for (uint32_t id = 0; id < graph->starts.count; id++)
        if (is_called(spec->written, graph->routines.items[id].name, &scratch))
            array_push(matches, id);
}
