/* A line that is being typed: a search, a filter's pattern, or a range of time. */
#pragma once

#include "cli/browser/pane.h"

/* A zeroed one is closed. */
struct prompt {
    const struct prompt_kind *kind;
    struct buffer typed;
};

struct prompt_kind {
    int key;
    const char *label;
    size_t offset; /* of its string in the choices; unused for the search */
};

/* Opens the prompt that this key stands for, if any, with its present value. */
bool prompt_open(struct prompt *prompt, int key, const struct pane_place *place);
void prompt_close(struct prompt *prompt);
/* Types or deletes. False for a key that does neither. */
bool prompt_edit(struct prompt *prompt, int key);
/* Puts what was typed into the place. */
void prompt_apply(struct prompt *prompt, struct keepsakes *kept, struct pane_place *place);

static inline bool is_search(const struct prompt *prompt)
{
    return prompt->kind->key == '/';
}
