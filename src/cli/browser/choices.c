#include "cli/browser/choices.h"

#include "base/escape.h"
#include "model/threads.h"
#include "reports/short_names.h"
#include "reports/style.h"

void keepsakes_deinit(struct keepsakes *kept)
{
    array_each (block, &kept->blocks)
        free(*block);
    free(kept->blocks.items);
    string_pool_deinit(&kept->strings);
}

static void *keep_copy(struct keepsakes *kept, const void *original, size_t size)
{
    array_push(&kept->blocks, memcpy(allocate(1, size), original, size));
    return array_last(&kept->blocks);
}

const char *keep_string(struct keepsakes *kept, const char *string)
{
    return string ? string_pool_add(&kept->strings, text_of(string)) : NULL;
}

struct node keep_node(struct keepsakes *kept, struct node node)
{
    node.name = keep_string(kept, node.name);
    node.module = keep_string(kept, node.module);
    node.file = keep_string(kept, node.file);
    node.symbol = keep_string(kept, node.symbol);
    return node;
}

struct choices *choices_copy(struct keepsakes *kept, const struct choices *choices)
{
    return keep_copy(kept, choices, sizeof *choices);
}

const struct pick *pick_row(struct keepsakes *kept, const struct slice *slice, uint32_t node,
                            const struct pick *earlier)
{
    struct pick pick = {slice->nodes->granularity, keep_node(kept, slice->nodes->items[node]),
                        earlier};
    return keep_copy(kept, &pick, sizeof pick);
}

/* A condition for exactly this text. In a pool's name, `*` stands for a number. */
static const char *text_condition(struct keepsakes *kept, const char *key, const char *text,
                                  bool is_pool)
{
    AUTO(buffer_deinit) struct buffer condition = {0};
    buffer_printf(&condition, "%s=\\A", key);
    for (const char *at = text; *at; at++)
        if (is_pool && *at == '*')
            buffer_puts(&condition, "(\\d+|\\*)");
        else
            buffer_printf(&condition, "\\x%02x", (uint8_t)*at);
    buffer_puts(&condition, "\\z");
    return keep_string(kept, buffer_string(&condition));
}

static const char *label_condition(struct keepsakes *kept, const struct label *label)
{
    if (!label)
        return NULL;
    if (label->text)
        return text_condition(kept, label->key, label->text, false);
    AUTO_FREE char *condition = string_format("%s=%lld", label->key, (long long)label->number);
    return keep_string(kept, condition);
}

static uint32_t labels_of_thread(const struct slice *slice, uint32_t node)
{
    array_each (row, &slice->samples->rows)
        if (slice->nodes->of_frame[slice->view->thread_frames[row->labels]] == node)
            return row->labels;
    return NO_LABELS;
}

/* The caller frees it. */
static char *describe_thread(enum granularity by, const char *name)
{
    return string_format("%s %s", granularity_name(by), name);
}

bool is_chosen_thread(const struct choices *choices, const struct slice *slice, uint32_t node)
{
    if (!choices->thread || node == NO_ID)
        return false;
    AUTO_FREE char *described =
        describe_thread(slice->nodes->granularity, slice->nodes->items[node].name);
    return strcmp(described, choices->thread) == 0;
}

struct error *choose_thread(struct keepsakes *kept, struct choices *choices,
                            const struct slice *slice, enum granularity by, uint32_t node)
{
    const char **conditions = choices->thread_labels;
    choices->thread = conditions[0] = conditions[1] = NULL;
    if (node == NO_ID)
        return NULL;
    const char *name = slice->nodes->items[node].name;
    uint32_t set = labels_of_thread(slice, node);
    const struct label *named =
        profile_find_label(slice->profile, set, by == BY_PROCESS ? PROCESS_LABEL : THREAD_LABEL);
    const struct label *numbered = profile_find_label(
        slice->profile, set, by == BY_PROCESS ? PROCESS_ID_LABEL : THREAD_ID_LABEL);
    if (by == BY_POOL) {
        conditions[0] =
            named && named->text ? text_condition(kept, THREAD_LABEL, name, true) : NULL;
    } else {
        conditions[0] = label_condition(kept, named);
        conditions[1] = label_condition(kept, numbered);
    }
    if (!conditions[0] && !conditions[1])
        return error_create("the samples of %s have no label to choose them by", name);
    AUTO_FREE char *described = describe_thread(by, name);
    choices->thread = keep_string(kept, described);
    return NULL;
}

void choices_clear_filters(struct choices *choices)
{
    const struct view_options *old = &choices->view;
    *choices = (struct choices){.view = {.no_inlines = old->no_inlines,
                                         .keep_clones = old->keep_clones,
                                         .blame_user_code = old->blame_user_code,
                                         .mean = old->mean},
                                .metric = choices->metric};
}

static void write_filter(struct buffer *out, size_t start, const char *verb, const char *text)
{
    if (!text)
        return;
    buffer_printf(out, "%s%s%s", out->size > start ? " · " : "", verb, *verb ? " " : "");
    escape_plain(out, text);
}

/* The latest first, since the line may be cut. */
static void write_picks(struct buffer *out, size_t start, const char *verb, const struct pick *pick)
{
    if (pick)
        write_filter(out, start, verb, "");
    for (; pick; pick = pick->earlier) {
        write_short_name(out, pick->row.name, DROP_BOTH);
        buffer_puts(out, pick->earlier ? ", " : "");
    }
}

void write_filters(struct buffer *out, const struct choices *choices)
{
    const struct view_options *view = &choices->view;
    size_t start = out->size;
    write_filter(out, start, "", choices->thread);
    write_filter(out, start, "time", choices->time);
    write_filter(out, start, "focus", view->focus);
    write_picks(out, start, "focus", view->picked_focus);
    write_filter(out, start, "ignore", view->ignore);
    write_picks(out, start, "ignore", view->picked_ignore);
    write_filter(out, start, "hide", view->hide);
    write_picks(out, start, "hide", view->picked_hide);
    write_filter(out, start, "show", view->show);
    write_filter(out, start, "show-from", view->show_from);
    write_filter(out, start, "prune-from", view->prune_from);
    array_each (label, &view->label_focus)
        write_filter(out, start, "label", *label);
    array_each (label, &view->label_ignore)
        write_filter(out, start, "ignore-label", *label);
}
