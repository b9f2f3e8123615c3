#include "model/event_names.h"

#include <strings.h>

#include "base/buffer.h"

static bool is_listed(struct text word, const char *list)
{
    for (struct text rest = text_of(list); rest.length;)
        if (text_equal(word, text_take_word(&rest)))
            return true;
    return false;
}

/* Cuts ":up" from the end, or "up" after a slash, and returns the scope that it gives. */
static unsigned take_modifiers(struct text *event)
{
    size_t length = event->length;
    unsigned scope = 0;
    for (; length && strchr("ukhHGIpPSDWebRX", event->data[length - 1]); length--) {
        const char *bits = "ukhHG";
        const char *bit = strchr(bits, event->data[length - 1]);
        scope |= bit && *bit ? 1U << (bit - bits) : 0;
    }
    if (length < 2 || (event->data[length - 1] != ':' && event->data[length - 1] != '/'))
        return 0;
    event->length = length - (event->data[length - 1] == ':');
    return scope;
}

static struct text usual_name(struct text name)
{
    static const char *const aliases[][2] = {
        {"cpu-clock", "cpu"},
        {"task-clock", "cpu"},
        {"cycles", "cycles"},
        {"cpu-cycles", "cycles"},
        {"cpu_cycles", "cycles"},
        {"inst_retired", "instructions"},
        {"branch-instructions", "branches"},
        {"faults", "page-faults"},
        {"cs", "context-switches"},
        {"migrations", "cpu-migrations"},
        {"idle-cycles-frontend", "stalled-cycles-frontend"},
        {"idle-cycles-backend", "stalled-cycles-backend"},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (name.length == strlen(aliases[i][0]) &&
            strncasecmp(name.data, aliases[i][0], name.length) == 0)
            return text_of(aliases[i][1]);
    return name;
}

static bool is_kind_of_core(struct text unit)
{
    return is_listed(unit, "cpu_core cpu_atom cpu_lowpower") || text_starts_with(unit, "armv") ||
           text_starts_with(unit, "apple_");
}

/* These say how to sample an event, not what it counts. */
static bool is_about_sampling(struct text term)
{
    return is_listed(
        text_take_until(&term, '='),
        "period freq call-graph stack-size max-stack time inherit no-inherit overwrite "
        "no-overwrite name branch_type cpu nr percore metric-id aux-output "
        "aux-sample-size aux-action");
}

struct event_spelling event_spelling_read(struct text event)
{
    struct event_spelling spelling = {.cores = text_of("")};
    spelling.scope = take_modifiers(&event);
    struct text name = text_take_until(&event, '/');
    struct text terms = text_take_until(&event, '/');
    struct text unit = name;
    bool may_be_named = is_listed(unit, "cpu default_core software") || is_kind_of_core(unit);
    AUTO(buffer_deinit) struct buffer settings = {0};
    while (terms.length) {
        struct text term = text_take_until(&terms, ',');
        spelling.scope |= take_modifiers(&term);
        if (!term.length || is_about_sampling(term))
            continue;
        if (may_be_named && !text_find(term, "=")) {
            name = term;
            spelling.cores = is_kind_of_core(unit) ? unit : spelling.cores;
        } else {
            buffer_printf(&settings, "%s%.*s", settings.size ? "," : "/", TEXT_ARGS(term));
        }
        may_be_named = false;
    }
    spelling.metric = string_format("%.*s%s%s", TEXT_ARGS(usual_name(name)),
                                    buffer_string(&settings), settings.size ? "/" : "");
    spelling.scope |= spelling.scope & SCOPE_LEVELS ? 0 : SCOPE_LEVELS;
    spelling.scope |= spelling.scope & SCOPE_MACHINES ? 0 : SCOPE_MACHINES;
    return spelling;
}

void event_spelling_deinit(struct event_spelling *spelling)
{
    free(spelling->metric);
}
