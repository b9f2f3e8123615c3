#include "formats/mapping.h"

#include "base/files.h"
#include "model/runtime_modules.h"

uint32_t mapping_locate(struct profile *profile, const struct mapping *mapping, uint64_t address,
                        enum address_role role)
{
    struct address place = {address, NO_ID, ADDRESS_UNMAPPED, role};
    if (mapping)
        place = (struct address){address - mapping->start + mapping->offset, mapping->module,
                                 mapping->space, role};
    uint32_t id = profile_add_location(profile, place);
    struct location *location = &profile->locations.items[id];
    if (!location->runtime_address)
        location->runtime_address = address;
    return id;
}

void module_set_mapped_path(struct module *module, struct profile *profile, struct text path)
{
    static const char mark[] = " (deleted)";
    module->deleted = text_ends_with(path, mark);
    if (module->deleted)
        path.length -= strlen(mark);
    module->path = profile_text(profile, path);
}

bool path_is_anonymous(struct text path)
{
    return text_starts_with(path, "//anon") || text_starts_with(path, "/memfd:") ||
           text_starts_with(path, "/dev/zero") || text_starts_with(path, "/anon_hugepage") ||
           text_starts_with(path, "[anon") || text_is(path, "[heap]") || !path.length;
}

void mapping_make_jit(struct mapping *mapping, struct module *module, struct profile *profile,
                      int32_t pid)
{
    AUTO_FREE char *path = string_format(JIT_PATH_PREFIX "%d]", pid);
    module->path = profile_string(profile, path);
    module->name = profile_string(profile, JIT_MODULE);
    mapping->offset = mapping->start;
    mapping->space = ADDRESS_LINK_TIME;
}

bool path_could_be_program(const char *path)
{
    static const char *const endings[] = {".so", ".dll", ".dylib", ".bundle", ".node"};
    const char *name = path_base(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(text_of(name), endings[i]))
            return false;
    return path[0] != '[' && !strstr(name, ".so.") && !starts_with(path, "/anon_hugepage") &&
           !starts_with(path, "/memfd:") && strcmp(path, "/dev/zero") != 0;
}
