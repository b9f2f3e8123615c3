#include "reports/pictures/box_labels.h"

#include "base/escape.h"
#include "reports/abridge.h"

/* Without return type, templates, parameters and what follows those. */
static void write_bare_name(struct buffer *out, const char *name)
{
    AUTO(buffer_deinit) struct buffer shortened = {0};
    shorten_name(name, DROP_BOTH, &shortened);
    AUTO(buffer_deinit) struct buffer bare = {0};
    size_t end = SIZE_MAX;
    for (const char *at = buffer_string(&shortened); *at;) {
        if (starts_with(at, "operator()")) {
            buffer_puts(&bare, "operator()");
            at += strlen("operator()");
        } else if (starts_with(at, "(…)") || starts_with(at, "()")) {
            end = bare.size;
            at = strchr(at, ')') + 1;
        } else if (starts_with(at, "<…>")) {
            at += strlen("<…>");
        } else {
            end = *at == ':' ? SIZE_MAX : end;
            buffer_putc(&bare, *at++);
        }
    }
    bare.size = MIN(bare.size, end);
    escape_plain(out, buffer_string(&bare));
}

/* What follows the last "::" or, in a name such as Go's or Java's, the last dot. */
static const char *innermost_part(const char *name)
{
    const char *last = name;
    for (const char *at = name; (at = strstr(at, "::"));)
        last = at += 2;
    const char *dot = strrchr(name, '.');
    if (last == name && dot && !is_digit(dot[1]) && !strpbrk(name, " :+["))
        last = dot + 1;
    return *last ? last : name;
}

void box_labels_set(struct box_labels *labels, const struct slice *slice,
                    const struct short_names *names, uint32_t node)
{
    const char *label = labels->forms[0] = names->of_node[node];
    labels->forms[1] = labels->forms[2] = NULL;
    if (slice->nodes->granularity != BY_FUNCTION ||
        is_longer_than(slice->nodes->items[node].name, LONGEST_PARSED_NAME))
        return;
    const struct function *function =
        &slice->profile->functions.items[slice->nodes->items[node].function];
    labels->bare.size = 0;
    if (function->name != function->linkage_name || strstr(function->name, "::"))
        write_bare_name(&labels->bare, function->name);
    if (labels->bare.size && labels->bare.size < strlen(label))
        label = labels->forms[1] = buffer_string(&labels->bare);
    const char *innermost = innermost_part(label);
    labels->forms[2] = innermost == label ? NULL : innermost;
}

void box_labels_deinit(struct box_labels *labels)
{
    buffer_deinit(&labels->bare);
}
