#include "cli/browser/prompt.h"

#include <limits.h>
#include <wchar.h>

#define IN_CHOICES(field) offsetof(struct choices, field)

static const struct prompt_kind kinds[] = {
    {'/', "/"},
    {'F', "Focus on: ", IN_CHOICES(view.focus)},
    {'H', "Hide: ", IN_CHOICES(view.hide)},
    {'X', "Ignore: ", IN_CHOICES(view.ignore)},
    {'T', "Seconds, as 1..2.5: ", IN_CHOICES(time)},
};

bool prompt_open(struct prompt *prompt, int key, const struct pane_place *place)
{
    for (const struct prompt_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (kind->key != key)
            continue;
        prompt->kind = kind;
        const char *const *value = (const void *)((const char *)place->choices + kind->offset);
        if (!is_search(prompt) && *value)
            buffer_puts(&prompt->typed, *value);
        return true;
    }
    return false;
}

void prompt_close(struct prompt *prompt)
{
    buffer_deinit(&prompt->typed);
    prompt->kind = NULL;
}

static void delete_character(struct buffer *typed)
{
    while (typed->size && (typed->data[--typed->size] & 0xc0) == 0x80)
        continue;
}

bool prompt_edit(struct prompt *prompt, int key)
{
    struct buffer *typed = &prompt->typed;
    if (key == PRESS_BACKSPACE) {
        delete_character(typed);
    } else if (key == CONTROL('U')) {
        typed->size = 0;
    } else if (key == CONTROL('W')) {
        do
            delete_character(typed);
        while (typed->size && !strchr(" |:", typed->data[typed->size - 1]));
    } else if (key >= ' ' && key < PRESS_UP) {
        size_t length = wcrtomb(buffer_reserve(typed, MB_LEN_MAX), key, &(mbstate_t){0});
        typed->size += length <= MB_LEN_MAX ? length : 0;
    } else {
        return false;
    }
    return true;
}

void prompt_apply(struct prompt *prompt, struct keepsakes *kept, struct pane_place *place)
{
    const char *value =
        keep_string(kept, prompt->typed.size ? buffer_string(&prompt->typed) : NULL);
    if (is_search(prompt)) {
        place->search = value;
        return;
    }
    struct choices *choices = choices_copy(kept, place->choices);
    *(const char **)((char *)choices + prompt->kind->offset) = value;
    if (prompt->kind->offset == IN_CHOICES(view.focus))
        choices->view.picked_focus = NULL;
    place->choices = choices;
}
