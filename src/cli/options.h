/*
 * The option table. It drives the command line, the shell, --help, the completions and the manual.
 * The common groups are in option_table.c; a command's own options are beside the command.
 */
#pragma once

#include "pipeline/request.h"

enum option_kind {
    OPTION_FLAG,   /* bool */
    OPTION_STRING, /* const char * */
    OPTION_LIST,   /* string_array; may be repeated */
    OPTION_COUNT,  /* size_t */
    OPTION_CHOICE, /* an enum, from `choices` */
    OPTION_CUSTOM, /* `parse` fills the field */
};

struct option {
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
    const struct option *options;
    bool in_settings; /* offsets are into the command's settings rather than the request */
};

#define IN_REQUEST(field) offsetof(struct request, field)

/* -o and --strict; rows, order and format; what to count; filters; finding and reading inputs. */
extern const struct option_group output_options, table_options, view_options, filter_options,
    input_options, remote_options;

/* `groups` ends with NULL. Underscores in `name` count as hyphens. NULL if there is no such option.
 */
const struct option *option_find(const struct option_group *const *groups, struct text name,
                                 const struct option_group **group);
/* `value` must outlive the request. It is NULL for a flag, which also accepts true and false. */
MUST_USE struct error *option_apply(const struct option_group *group, const struct option *option,
                                    const char *value, struct request *request);

/*
 * Applies the options among `arguments` and adds the operands to the request's inputs, or to
 * `versus` once --vs has been seen. With `command_follows`, the first operand ends the options.
 */
MUST_USE struct error *options_parse(const struct option_group *const *groups, bool command_follows,
                                     int count, char *const *arguments, struct request *request);

/* For OPTION_CUSTOM: "64M" and the like into a uint64_t. */
MUST_USE struct error *parse_byte_size(const char *value, void *field);
