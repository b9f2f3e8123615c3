/*
 * The option table. It drives the command line, the shell, --help, the completions and the manual.
 * The common groups are in option_table.c; a command's own options are beside the command.
 */
#pragma once

#include "cli/suggest.h"
#include "run/request.h"

enum option_kind {
    OPTION_FLAG,   /* bool */
    OPTION_STRING, /* const char * */
    OPTION_LIST,   /* string_array; may be repeated */
    OPTION_COUNT,  /* size_t */
    OPTION_CHOICE, /* an enum, from `choices` */
    OPTION_CUSTOM, /* `parse` fills the field */
};

struct option_spec {
    const char *name; /* without dashes; NULL ends a group */
    char letter;
    enum option_kind kind;
    size_t offset;
    const char *value_name; /* FILE and DIR complete as paths */
    const char *help;
    const char *const *choices; /* by value; "" is one that cannot be chosen; NULL ends them */
    struct error *(*parse)(const char *value, void *field);
    const char *alias; /* another long name, such as Go pprof's */
};

struct option_group {
    const char *title;
    const struct option_spec *options;
    bool in_settings; /* offsets are into the command's settings rather than the request */
};

#define IN_REQUEST(field) offsetof(struct request, field)

/* -o and --strict; rows, order and format; what to count; filters; finding and reading inputs. */
extern const struct option_group output_options, table_options, view_options, filter_options,
    input_options, remote_options;

/* Whether the option sets the request's field at `offset`, an IN_REQUEST(). */
static inline bool option_sets(const struct option_group *group, const struct option_spec *option,
                               size_t offset)
{
    return !group->in_settings && option->offset == offset;
}

/* A dash alone is standard input. */
static inline bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

bool option_takes_path(const struct option_spec *option);
/* Appends the values that an OPTION_CHOICE accepts. */
void option_write_choices(struct buffer *out, const struct option_spec *option,
                          const char *separator);

/* Offers the name of each option. `groups` ends with NULL. */
void options_suggest(const struct option_group *const *groups, struct suggestion *suggestion);
/* Underscores in `name` count as hyphens. NULL if there is no such option. */
const struct option_spec *option_find(const struct option_group *const *groups, struct text name,
                                      const struct option_group **group);
/* `value` must outlive the request. It is NULL for a flag, which also accepts true and false. */
MUST_USE struct error *option_apply(const struct option_group *group,
                                    const struct option_spec *option, const char *value,
                                    struct request *request);

/*
 * Applies the options among `arguments` and adds the operands to the request's inputs, or to
 * `versus` once --vs has been seen. With `command_follows`, the first operand ends the options.
 */
MUST_USE struct error *options_parse(const struct option_group *const *groups, bool command_follows,
                                     int count, char *const *arguments, struct request *request);

/* For OPTION_CUSTOM: "64M" and the like into a uint64_t. */
MUST_USE struct error *parse_byte_size(const char *value, void *field);
