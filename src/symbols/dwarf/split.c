#include "symbols/dwarf/split.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "base/files.h"
#include "symbols/dwarf/file.h"

static char *resolve(const char *folder, const char *path)
{
    return path[0] == '/' ? string_copy(path) : path_join(folder, path);
}

static bool is_special_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = resolve(folder, name);
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* libdw opens whatever the skeleton names, and would wait for ever on a FIFO. */
static bool is_safe_to_open(const char *path, Dwarf_Die *skeleton)
{
    Dwarf_Attribute space;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &space));
    if (!name)
        name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &space));
    AUTO_FREE char *holder = realpath(path, NULL);
    if (!name || !holder)
        return false;
    const char *recorded = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &space));
    AUTO_FREE char *beside = path_directory(holder);
    AUTO_FREE char *compiled_in = resolve(beside, recorded ? recorded : ".");
    AUTO_FREE char *package = string_format("%s.dwp", holder);
    return !is_special_file(beside, name) && !is_special_file(compiled_in, name) &&
           !is_special_file(beside, package);
}

bool dwarf_follow_split(const char *path, Dwarf_Die *unit)
{
    uint8_t type;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return true;
    Dwarf_Die full;
    if (!is_safe_to_open(path, unit) ||
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &full, NULL, NULL, NULL) != 0 || !full.addr ||
        dwarf_would_follow_link(dwarf_cu_getdwarf(full.cu)))
        return false;
    *unit = full;
    return true;
}
