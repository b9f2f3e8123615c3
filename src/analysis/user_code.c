#include "analysis/user_code.h"

static bool is_system_path(const char *path)
{
    return path && (starts_with(path, "/usr/lib") || starts_with(path, "/lib") ||
                    starts_with(path, "/usr/include/"));
}

bool is_user_code(const struct profile *profile, uint32_t frame)
{
    const struct frame *level = &profile->frames.items[frame];
    uint32_t module = profile->locations.items[level->location].address.module;
    return !is_system_path(level->file) &&
           (module == NO_ID || !is_system_path(profile->modules.items[module].path));
}
