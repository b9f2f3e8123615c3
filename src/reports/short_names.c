#include "reports/short_names.h"

#include "base/escape.h"
#include "base/files.h"
#include "reports/abridge.h"

enum { LONG_NAME = 48, MIN_WIDTH = 16 };

static void add_abridged_name(struct buffer *out, const char *name, enum shortening shortening)
{
    AUTO(buffer_deinit) struct buffer shortened = {0};
    if (shortening != KEEP_ALL && !is_longer_than(name, LONGEST_PARSED_NAME)) {
        shorten_name(name, shortening, &shortened);
        name = buffer_string(&shortened);
    }
    abridge_middle(out, name, LONGEST_SHOWN_TEXT);
}

void write_short_name(struct buffer *out, const char *name, enum shortening shortening)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    add_abridged_name(&text, name, shortening);
    escape_plain(out, buffer_string(&text));
}

struct name_entry {
    uint32_t node;
    enum shortening shortening;
    int qualifiers; /* how many of file name, module and full path are shown */
    uint32_t text;  /* its id among the candidates */
};

struct shortener {
    const struct slice *slice;
    ARRAY(struct name_entry) entries;
    struct buffer scratch;
};

static bool is_shortenable(const struct slice *slice, const struct node *node)
{
    if (node->function == NO_ID || !is_longer_than(node->name, LONG_NAME))
        return false;
    const struct function *function = &slice->profile->functions.items[node->function];
    return function->name != function->linkage_name || strstr(function->name, "::");
}

static void compose(struct shortener *naming, const struct name_entry *entry)
{
    const struct node *node = &naming->slice->nodes->items[entry->node];
    struct buffer *out = &naming->scratch;
    out->size = 0;
    add_abridged_name(out, node->name, entry->shortening);
    if (entry->qualifiers >= 1 && node->file) {
        buffer_puts(out, " (");
        abridge(out, entry->qualifiers >= 3 ? node->file : path_base(node->file),
                LONGEST_SHOWN_TEXT);
        buffer_putc(out, ')');
    }
    if (entry->qualifiers >= 2 && node->module) {
        buffer_puts(out, " [");
        abridge(out, node->module, LONGEST_SHOWN_TEXT);
        buffer_putc(out, ']');
    }
}

/* Gives more detail to each entry whose text another also has. False once nothing changes. */
static bool separate_equals(struct shortener *naming)
{
    AUTO(string_pool_deinit) struct string_pool texts = {0};
    AUTO_FREE const char **first_name = allocate_zeroed(naming->entries.count, sizeof *first_name);
    AUTO_FREE uint8_t *clashes = allocate_zeroed(naming->entries.count, 1);
    enum { SAME_NAME = 1, OTHER_NAME = 2 };
    array_each (entry, &naming->entries) {
        compose(naming, entry);
        entry->text =
            string_pool_id(&texts, (struct text){naming->scratch.data, naming->scratch.size});
        const char *name = naming->slice->nodes->items[entry->node].name;
        if (first_name[entry->text])
            clashes[entry->text] |= first_name[entry->text] == name ? SAME_NAME : OTHER_NAME;
        else
            first_name[entry->text] = name;
    }
    bool changed = false;
    array_each (entry, &naming->entries) {
        bool needs_more_name = clashes[entry->text] & OTHER_NAME && entry->shortening < KEEP_ALL;
        bool needs_qualifier = !needs_more_name && clashes[entry->text] && entry->qualifiers < 3;
        entry->shortening += needs_more_name;
        entry->qualifiers += needs_qualifier;
        changed |= needs_more_name || needs_qualifier;
    }
    return changed;
}

/* The end of a name says most, so it gets the larger part. */
void fit_name(struct buffer *out, struct text name, size_t width)
{
    out->size = 0;
    if (!width || display_width(name) <= width) {
        buffer_add(out, name.data, name.length);
        return;
    }
    struct text head = display_prefix(name, width / 3);
    struct text tail = display_suffix(name, width - width / 3 - 1);
    buffer_printf(out, "%.*s…%.*s", TEXT_ARGS(head), TEXT_ARGS(tail));
}

static const char *finish_name(struct short_names *names, const char *name, size_t width,
                               id_array *uses)
{
    AUTO(buffer_deinit) struct buffer escaped = {0};
    AUTO(buffer_deinit) struct buffer fitted = {0};
    escape_plain(&escaped, name);
    fit_name(&fitted, (struct text){escaped.data, escaped.size}, width);
    uint32_t id = string_pool_id(&names->strings, (struct text){fitted.data, fitted.size});
    while (uses->count <= id)
        array_push(uses, 0);
    if (!uses->items[id]++)
        return names->strings.strings.items[id].data;
    AUTO_FREE char *number = string_format(" #%u", uses->items[id]);
    fit_name(&fitted, (struct text){escaped.data, escaped.size},
             width ? width - strlen(number) : 0);
    buffer_puts(&fitted, number);
    return string_pool_add(&names->strings, (struct text){fitted.data, fitted.size});
}

void short_names_init(struct short_names *names, const struct slice *slice, struct ids nodes,
                      size_t width)
{
    *names = (struct short_names){.of_node =
                                      allocate_zeroed(slice->nodes->count, sizeof *names->of_node)};
    struct shortener naming = {.slice = slice};
    for (size_t i = 0; i < nodes.count; i++) {
        uint32_t node = nodes.items[i];
        if (names->of_node[node])
            continue;
        names->of_node[node] = "";
        bool shortenable = is_shortenable(slice, &slice->nodes->items[node]);
        array_push(
            &naming.entries,
            (struct name_entry){.node = node, .shortening = shortenable ? DROP_BOTH : KEEP_ALL});
    }
    while (separate_equals(&naming))
        continue;

    AUTO_FREE id_array uses = {0};
    array_each (entry, &naming.entries) {
        compose(&naming, entry);
        names->of_node[entry->node] = finish_name(names, buffer_string(&naming.scratch),
                                                  width ? MAX(width, MIN_WIDTH) : 0, &uses);
    }
    free(naming.entries.items);
    buffer_deinit(&naming.scratch);
}

void short_names_deinit(struct short_names *names)
{
    free(names->of_node);
    string_pool_deinit(&names->strings);
    *names = (struct short_names){0};
}
