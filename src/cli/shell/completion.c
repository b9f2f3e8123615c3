#include "cli/shell/completion.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/files.h"
#include "cli/shell/arguments.h"
#include "cli/shell/lasting.h"
#include "reports/short_names.h"

/* Longer names are offered by their start. */
enum { LONGEST_FUNCTION = 200 };

struct offer {
    struct completion *completion;
    const char *start; /* what has been typed of the word */
    struct string_pool *choices;
};

static void offer(const struct offer *wanted, const char *before, const char *word,
                  const char *after)
{
    AUTO_FREE char *choice = string_format("%s%s%s", before, word, after);
    if (*word && starts_with(choice, wanted->start))
        string_pool_id(wanted->choices, text_of(choice));
}

/* One word that matches the function as a pattern: its name without parameters, quoted. */
static void add_function(struct completion *completion, const char *name)
{
    AUTO(buffer_deinit) struct buffer shortened = {0};
    shorten_name(name, KEEP_TEMPLATES, &shortened);
    const char *start = buffer_string(&shortened);
    const char *parameters = strstr(start, "(…)");
    if (!parameters)
        start = name;
    AUTO(buffer_deinit) struct buffer pattern = {0};
    for (const char *at = start; *at && at != parameters && at - start < LONGEST_FUNCTION; at++) {
        if (strchr("\\^$|?*+()[]{}", *at))
            buffer_putc(&pattern, '\\');
        if ((unsigned char)*at <= ' ' || strchr("\"'\x7f", *at))
            buffer_putc(&pattern, '.');
        else
            buffer_putc(&pattern, *at);
    }
    string_pool_id(&completion->functions, text_of(buffer_string(&pattern)));
}

/* A name can also be started after its namespace or package. */
static void offer_functions(const struct offer *wanted)
{
    struct completion *completion = wanted->completion;
    if (!completion->functions.strings.count)
        array_each (function, &completion->profile->functions)
            if (!function->is_unknown && function->name &&
                function == &completion->profile->functions.items[function->origin])
                add_function(completion, function->name);
    array_each (name, &completion->functions.strings) {
        for (const char *at = name->data; *at && (at == name->data || *wanted->start); at++)
            if ((at == name->data || strchr(":./", at[-1])) && starts_with(at, wanted->start))
                string_pool_id(wanted->choices, text_of(at));
    }
}

static void offer_files(struct offer *wanted)
{
    const char *name = path_base(wanted->start);
    AUTO_FREE char *folder = path_directory(wanted->start);
    wanted->start = name;
    DIR *directory = opendir(folder);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct stat status;
        bool is_folder =
            fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
        if (entry->d_name[0] != '.' || name[0] == '.')
            offer(wanted, "", entry->d_name, is_folder ? "/" : "");
    }
    closedir(directory);
}

static void offer_values(struct offer *wanted, const struct option_group *group,
                         const struct option_spec *option)
{
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        offer(wanted, "", *choice, "");
    if (option->kind == OPTION_FLAG) {
        offer(wanted, "", "true", "");
        offer(wanted, "", "false", "");
    } else if (option_sets(group, option, IN_REQUEST(metric))) {
        array_each (metric, &wanted->completion->profile->metrics)
            offer(wanted, "", metric->name, "");
    } else if (strcmp(option->value_name, "RE") == 0) {
        offer_functions(wanted);
    } else if (option_takes_path(option)) {
        offer_files(wanted);
    }
}

/* Those of one command, or of all. */
static void offer_options(const struct offer *wanted, const struct command *only,
                          const char *before, const char *after)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (!works_in_shell(command) || (only && command != only))
            continue;
        for (const struct option_group *const *group = command->groups; *group; group++)
            for (const struct option_spec *option = (*group)->options; option->name; option++)
                if (!is_loading_option(*group, option))
                    offer(wanted, before, option->name, after);
    }
}

static void offer_commands(const struct offer *wanted)
{
    const struct completion *completion = wanted->completion;
    for (size_t i = 0; command_at(i); i++)
        if (works_in_shell(command_at(i)))
            offer(wanted, "", command_at(i)->name, "");
    for (size_t i = 0; i < COUNT_OF(completion->own_words); i++)
        for (const char *const *word = completion->own_words[i]; word && *word; word++)
            offer(wanted, "", *word, "");
}

/* Offers the values of the option `name`, if there is one. A flag has them only after "=". */
static bool offer_values_of(struct offer *wanted, struct text name, bool after_equals)
{
    const struct option_group *group;
    const struct option_spec *option;
    bool has_dashes = text_starts_with(name, "-");
    if ((!after_equals && !has_dashes) || !command_with_option(name, &group, &option) ||
        (!after_equals && option->kind == OPTION_FLAG))
        return false;
    offer_values(wanted, group, option);
    return true;
}

static void offer_arguments(struct offer *wanted, struct text before)
{
    struct text first = text_take_word(&before);
    struct text last = first;
    for (struct text word; (word = text_take_word(&before)).length;)
        last = word;
    AUTO_FREE char *name = string_copy_n(first.data, first.length);

    if (text_is(last, ">") || wanted->start[0] == '>') {
        wanted->start += wanted->start[0] == '>';
        offer_files(wanted);
    } else if (text_is(first, "help")) {
        offer_commands(wanted);
    } else if (text_is(last, "set") || text_is(first, "unset")) {
        offer_options(wanted, NULL, "", text_is(first, "set") ? "=" : "");
    } else if (starts_with(wanted->start, "--")) {
        offer_options(wanted, shell_command_named(name), "--", "");
    } else if (!offer_values_of(wanted, last, text_is(first, "set"))) {
        wanted->start += strspn(wanted->start, "-^");
        offer_functions(wanted);
    }
}

size_t complete_line(void *context, const char *typed, struct string_pool *choices)
{
    const char *word = typed + strlen(typed);
    while (word > typed && !is_blank(word[-1]))
        word--;
    struct text before = text_trim(text_between(typed, word));
    struct offer wanted = {context, word, choices};
    const char *equals = strchr(word, '=');
    if (equals) {
        wanted.start = equals + 1;
        offer_values_of(&wanted, text_between(word, equals), true);
    } else if (before.length) {
        offer_arguments(&wanted, before);
    } else {
        offer_commands(&wanted);
        if (!choices->strings.count)
            offer_options(&wanted, NULL, "", "=");
    }
    return strlen(wanted.start);
}
