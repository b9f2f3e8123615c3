#include "symbols/name/clones.h"

static bool take_suffix(struct text *name, const char *suffix)
{
    if (!text_ends_with(*name, suffix) || name->length == strlen(suffix))
        return false;
    name->length -= strlen(suffix);
    return true;
}

static bool take_clone_suffix(struct text *name)
{
    static const char *const numbered[] = {
        ".part.",        ".isra.",    ".constprop.", ".cold.",       ".lto_priv.",
        "._omp_fn.",     ".clone.",   ".llvm.",      "._omp_cpyfn.", ".localalias.",
        ".specialized.", "._loopfn.", ".__uniq."};
    struct text stem = *name;
    while (stem.length && is_digit(text_end(stem)[-1]))
        stem.length--;
    if (stem.length == name->length)
        return take_suffix(name, ".cold") || take_suffix(name, ".localalias") ||
               take_suffix(name, ".omp_outlined") || take_suffix(name, ".omp_outlined_debug__");
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        if (take_suffix(&stem, numbered[i])) {
            *name = stem;
            return true;
        }
    }
    return false;
}

struct text without_clone_suffixes(struct text name)
{
    while (take_clone_suffix(&name))
        continue;
    return name;
}
