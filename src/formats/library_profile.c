#include "formats/library_profile.h"

#include "base/files.h"

void counted_profile_begin(struct profile *profile, struct encoding encoding)
{
    profile->evidence = EVIDENCE_COUNTED_ARCS;
    profile->kind = PROFILE_CPU;
    profile->encoding = encoding;
}

uint32_t library_profile_begin(const struct input *input, struct profile *profile,
                               struct encoding encoding)
{
    const char *name = path_base(input->name);
    const char *suffix = strstr(name, ".profile");
    const char *extension = strstr(name, ".so");
    struct module module = {.is_main = true};
    if (suffix && extension && extension < suffix)
        module.path = profile_text(profile, text_between(name, suffix));
    counted_profile_begin(profile, encoding);
    return profile_add_module(profile, module);
}
