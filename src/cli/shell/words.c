#include "cli/shell/words.h"

#include "base/buffer.h"

/* Whether `rest` starts with a pipe. `word` is what has been read of the word before it. */
static bool is_pipe(struct text rest, const char *word, bool is_first)
{
    if (rest.data[0] != '|')
        return false;
    return rest.length == 1 || is_blank(rest.data[1]) || !word[strspn(word, "0123456789")] ||
           (is_first && !strchr(word, '='));
}

static struct error *take_word(struct text *rest, bool is_first, char **word)
{
    AUTO(buffer_deinit) struct buffer taken = {0};
    char quote = 0;
    for (; rest->length && (quote || !is_blank(rest->data[0])); *rest = text_after(*rest, 1)) {
        char c = rest->data[0];
        if (!quote && is_pipe(*rest, buffer_string(&taken), is_first))
            break;
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        else
            buffer_putc(&taken, c);
    }
    if (quote)
        return error_usage("the quote %c is not closed", quote);
    *word = buffer_release(&taken);
    text_skip_blanks(rest);
    return NULL;
}

struct error *shell_line_parse(const char *typed, struct shell_line *line)
{
    struct text whole = text_trim(text_between(typed, strchrnul(typed, '\n')));
    struct text rest = text_starts_with(whole, "#") ? text_after(whole, whole.length) : whole;
    while (rest.length && rest.data[0] != '>' && rest.data[0] != '|') {
        char *word = NULL;
        TRY(take_word(&rest, !line->words.count, &word));
        array_push(&line->words, word);
    }
    struct text command = text_trim(text_between(whole.data, rest.data));
    line->command = string_copy_n(command.data, command.length);
    if (text_take(&rest, "|")) {
        rest = text_trim(rest);
        line->reader = string_copy_n(rest.data, rest.length);
        return rest.length && line->words.count
                   ? NULL
                   : error_usage("a pipe needs a command on each side, as in `top | head`");
    }
    if (!text_take(&rest, ">"))
        return NULL;

    text_skip_blanks(&rest);
    bool appends = text_starts_with(rest, ">");
    TRY(take_word(&rest, false, &line->output));
    if (appends || rest.length || !*line->output || !line->words.count)
        return error_usage("write >FILE once, after the command and its arguments");
    const char *home = getenv("HOME");
    if (home && starts_with(line->output, "~/")) {
        AUTO_FREE char *short_form = line->output;
        line->output = string_format("%s%s", home, short_form + 1);
    }
    return NULL;
}

void shell_line_deinit(struct shell_line *line)
{
    owned_strings_deinit(&line->words);
    free(line->command);
    free(line->output);
    free(line->reader);
    *line = (struct shell_line){0};
}
