#include "symbols/name/costly_names.h"

#include <demangle.h>

#include "base/containers/array.h"

/* After "cv", a conversion operator, each nested "T_I" is parsed twice: a guess, then for real. */
static bool backtracks_too_often(const char *mangled)
{
    enum { MOST_GUESSES = 10 };
    const char *conversion = strstr(mangled, "cv");
    size_t guesses = 0;
    for (const char *at = conversion; at && (at = strchr(at + 1, 'T'));)
        guesses += strncmp(at + 1 + strspn(at + 1, "0123456789"), "_I", 2) == 0;
    return guesses > MOST_GUESSES;
}

/* These leave their second field unset. */
static bool is_leaf(enum demangle_component_type type)
{
    return type == DEMANGLE_COMPONENT_OPERATOR || type == DEMANGLE_COMPONENT_BUILTIN_TYPE ||
           type == DEMANGLE_COMPONENT_TEMPLATE_PARAM || type == DEMANGLE_COMPONENT_FUNCTION_PARAM ||
           type == DEMANGLE_COMPONENT_NUMBER || type == DEMANGLE_COMPONENT_CHARACTER ||
           type == DEMANGLE_COMPONENT_UNNAMED_TYPE;
}

/*
 * To expand a parameter pack, libiberty searches the tree along every path, and back-references can
 * double the paths at each level. A name with this many is too long to show in any case.
 */
static bool has_too_many_paths(const char *mangled, int options, size_t longest)
{
    enum { COMPONENTS_PER_BYTE = 2 };
    AUTO_FREE void *components = NULL;
    const struct demangle_component *root =
        cplus_demangle_v3_components(mangled, options, &components);
    size_t block_size = COMPONENTS_PER_BYTE * strlen(mangled) * sizeof *root;
    AUTO_FREE ARRAY(const struct demangle_component *) pending = {0};
    if (root)
        array_push(&pending, root);
    for (size_t paths = 0; pending.count && paths < 2 * longest; paths++) {
        const struct demangle_component *at = pending.items[--pending.count];
        if (is_leaf(at->type))
            continue;
        /* Every kind keeps its children in these two fields; other values are outside the block. */
        const struct demangle_component *fields[] = {at->u.s_binary.left, at->u.s_binary.right};
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            uintptr_t offset = (uintptr_t)fields[i] - (uintptr_t)components;
            if (offset < block_size && offset % sizeof *root == 0)
                array_push(&pending, fields[i]);
        }
    }
    return pending.count != 0;
}

bool is_costly_name(const char *mangled, int options, size_t longest)
{
    if (backtracks_too_often(mangled))
        return true;
    bool may_expand_pack = strstr(mangled, "Dp") || strstr(mangled, "sp") || strstr(mangled, "sZ");
    return may_expand_pack && has_too_many_paths(mangled, options, longest);
}
