#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    char *description;
    int failure;
};

static struct error *describe(const char *subject, int code)
{
    PCRE2_UCHAR cause[160];
    pcre2_get_error_message(code, cause, sizeof cause);
    return error_usage("%s: %s", subject, (const char *)cause);
}

struct error *pattern_create(const char *source, const char *option, struct pattern **pattern)
{
    *pattern = NULL;
    if (!source)
        return NULL;
    int failure;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, 0, &failure, &offset, NULL);
    if (!code) {
        AUTO_FREE char *subject = string_format("%s '%s': bad regular expression at character %zu",
                                                option, source, offset);
        return describe(subject, failure);
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* on failure the interpreter is used */
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    if (!match)
        out_of_memory();
    *pattern = allocate(1, sizeof **pattern);
    **pattern = (struct pattern){code, match, string_format("%s '%s'", option, source), 0};
    return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern->description);
    free(pattern);
}

void pattern_release(struct pattern **pattern)
{
    pattern_destroy(*pattern);
    *pattern = NULL;
}

static int match(struct pattern *pattern, const char *subject, uint32_t options)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)subject, strlen(subject), 0, options,
                       pattern->match, NULL);
}

bool pattern_matches(struct pattern *pattern, const char *subject)
{
    if (!pattern || !subject || pattern->failure)
        return false;
    int result = match(pattern, subject, 0);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = match(pattern, subject, PCRE2_NO_JIT);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        pattern->failure = result;
    return result >= 0;
}

struct error *pattern_check(const struct pattern *pattern)
{
    return pattern && pattern->failure ? describe(pattern->description, pattern->failure) : NULL;
}
