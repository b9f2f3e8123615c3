#include "record/options.h"

#include "base/files.h"

struct text output_stem(const char *output)
{
    const char *name = path_base(output);
    struct text whole = text_of(output);
    if (text_ends_with(text_of(name), PROTO_SUFFIX))
        return (struct text){output, whole.length - strlen(PROTO_SUFFIX)};
    const char *dot = strrchr(name, '.');
    return dot && dot != name && !is_digit(dot[1]) ? text_between(output, dot) : whole;
}
