#include "cli/shell/lasting.h"

#include "base/escape.h"

void lasting_deinit(struct lasting *lasting)
{
    array_each (entry, &lasting->list)
        free(entry->value);
    free(lasting->list.items);
}

bool is_loading_option(const struct option_group *group, const struct option_spec *option)
{
    return !group->in_settings && option->offset >= IN_REQUEST(load) &&
           option->offset < IN_REQUEST(load) + sizeof(struct load_options);
}

struct error *error_loading_option(const struct option_spec *option)
{
    return error_usage("--%s works while the profile is loaded; give it when you start the shell",
                       option->name);
}

const struct command *command_with_option(struct text name, const struct option_group **group,
                                          const struct option_spec **option)
{
    while (text_take(&name, "-"))
        continue;
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (works_in_shell(command) && (*option = option_find(command->groups, name, group)))
            break;
    return command;
}

/* Of the common options that can last, only --unit has its own parser, and it stores a pointer. */
static size_t field_size(const struct option_spec *option)
{
    static const size_t sizes[] = {
        [OPTION_FLAG] = sizeof(bool),         [OPTION_STRING] = sizeof(char *),
        [OPTION_LIST] = sizeof(string_array), [OPTION_COUNT] = sizeof(size_t),
        [OPTION_CHOICE] = sizeof(unsigned),   [OPTION_CUSTOM] = sizeof(void *)};
    return sizes[option->kind];
}

static void reset(const struct option_spec *option, struct request *request)
{
    struct request defaults;
    request_init(&defaults);
    char *field = (char *)request + option->offset;
    if (option->kind == OPTION_LIST)
        ((string_array *)(void *)field)->count = 0;
    else
        memcpy(field, (char *)&defaults + option->offset, field_size(option));
}

static struct error *apply(const struct lasting_option *entry, const struct command *command,
                           struct request *request)
{
    const struct option_group *group = entry->group;
    const struct option_spec *option = entry->option;
    if (!group->in_settings)
        reset(option, request);
    else
        option = command ? option_find(command->groups, text_of(option->name), &group) : NULL;
    return option && entry->value ? option_apply(group, option, entry->value, request) : NULL;
}

struct error *lasting_request(const struct lasting *lasting, const struct command *command,
                              struct request *request)
{
    request_copy(request, lasting->initial);
    if (command)
        command_begin(command, request);
    array_each (entry, &lasting->list)
        TRY(apply(entry, command, request));
    return NULL;
}

static struct error *check(const struct lasting *lasting, const struct command *command,
                           const struct lasting_option *entry)
{
    AUTO(request_deinit) struct request request;
    request_init(&request);
    command_begin(command, &request);
    TRY(apply(entry, command, &request));
    struct time_range range;
    TRY(time_range_parse(request.time, &range));
    if (request.time)
        TRY(profile_require_times(lasting->profile));
    uint32_t metric;
    TRY(choose_metric(lasting->profile, request.metric, &metric));
    AUTO(view_deinit) struct view view = {0};
    return view_init(&view, lasting->profile, &request.view);
}

static void remember(struct lasting *lasting, struct lasting_option entry)
{
    entry.value = entry.value ? string_copy(entry.value) : NULL;
    array_each (old, &lasting->list) {
        /* By name, because `tree` and `flame` each have their own --inverted. */
        if (strcmp(old->option->name, entry.option->name) == 0) {
            free(old->value);
            *old = entry;
            return;
        }
    }
    array_push(&lasting->list, entry);
}

static struct error *error_unknown(struct text name)
{
    struct suggestion suggestion = {.typed = name};
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (works_in_shell(command))
            options_suggest(command->groups, &suggestion);
    if (suggestion.best)
        return error_usage("there is no option '%.*s'; did you mean %s?", TEXT_ARGS(name),
                           suggestion.best);
    return error_usage("there is no option '%.*s'; `help top` lists the common ones",
                       TEXT_ARGS(name));
}

struct error *lasting_set(struct lasting *lasting, struct text name, const char *value)
{
    struct lasting_option entry = {.value = value && *value ? (char *)value : NULL};
    const struct command *command = command_with_option(name, &entry.group, &entry.option);
    if (!command)
        return error_unknown(name);
    if (is_loading_option(entry.group, entry.option))
        return error_loading_option(entry.option);
    if (option_sets(entry.group, entry.option, IN_REQUEST(output)))
        return error_usage("an output file does not last; end a command with >FILE");
    if (option_sets(entry.group, entry.option, IN_REQUEST(versus)))
        return error_usage(
            "--vs needs several profiles; run `hotarc html` or `hotarc diff` for it");
    TRY(check(lasting, command, &entry));
    remember(lasting, entry);
    return NULL;
}

void lasting_clear_filters(struct lasting *lasting)
{
    for (const struct option_spec *option = filter_options.options; option->name; option++)
        remember(lasting, (struct lasting_option){&filter_options, option, NULL});
}

static void write_setting(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, "%s=", name);
    escape_plain(out, value);
    buffer_putc(out, '\n');
}

static void write_field(struct buffer *out, const struct option_spec *option, const void *field)
{
    if (option->kind == OPTION_FLAG) {
        write_setting(out, option->name, "true");
    } else if (option->kind == OPTION_STRING) {
        write_setting(out, option->name, *(const char *const *)field);
    } else if (option->kind == OPTION_LIST) {
        array_each (value, (const string_array *)field)
            write_setting(out, option->name, *value);
    } else if (option->kind == OPTION_COUNT) {
        buffer_printf(out, "%s=%zu\n", option->name, *(const size_t *)field);
    } else if (option->kind == OPTION_CHOICE) {
        write_setting(out, option->name, option->choices[*(const unsigned *)field]);
    } else if (option->offset == IN_REQUEST(report.unit)) {
        write_setting(out, option->name, (*(const struct unit_name *const *)field)->symbol);
    }
}

void lasting_write(const struct lasting *lasting, struct buffer *out)
{
    static const struct option_group *const common[] = {TABLE_GROUPS};
    struct request defaults;
    request_init(&defaults);
    AUTO(request_deinit) struct request now;
    error_destroy(lasting_request(lasting, NULL, &now));
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        for (const struct option_spec *option = common[i]->options; option->name; option++) {
            const char *field = (const char *)&now + option->offset;
            if (!is_loading_option(common[i], option) &&
                memcmp(field, (const char *)&defaults + option->offset, field_size(option)) != 0)
                write_field(out, option, field);
        }
    }
    array_each (entry, &lasting->list)
        if (entry->group->in_settings && entry->value)
            write_setting(out, entry->option->name, entry->value);
}
