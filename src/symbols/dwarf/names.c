#include "symbols/dwarf/names.h"

#include <dwarf.h>

#include "base/containers/search.h"
#include "symbols/name/demangle.h"

/* Bounds chains of references and nested scopes, which damaged DWARF can make endless. */
enum { MAX_DIE_CHAIN = 256 };

void die_tree_deinit(struct die_tree *tree)
{
    map_deinit(&tree->list_of_parent);
    free(tree->lists.items);
    free(tree->children.items);
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute space;
    Dwarf_Die found;
    Dwarf_Attribute *link = dwarf_attr(die, attribute, &space);
    /* libdw looks for the standard forms' targets in the wrong file. GNU's has the same bytes. */
    if (link && (link->form == DW_FORM_ref_sup4 || link->form == DW_FORM_ref_sup8)) {
        uint8_t offset_size = 0;
        Dwarf_Die unit;
        dwarf_diecu(die, &unit, NULL, &offset_size);
        if (offset_size != (link->form == DW_FORM_ref_sup4 ? 4 : 8))
            return false;
        link->form = DW_FORM_GNU_ref_alt;
    }
    if (!dwarf_formref_die(link, &found))
        return false;
    *target = found;
    return true;
}

Dwarf_Attribute *die_inherited(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *space)
{
    enum { MOST_LINKS = 16 };
    Dwarf_Die holder = *die;
    for (int links = 0; links < MOST_LINKS; links++) {
        if (dwarf_attr(&holder, attribute, space))
            return space;
        if (!die_follow(&holder, DW_AT_abstract_origin, &holder) &&
            !die_follow(&holder, DW_AT_specification, &holder))
            break;
    }
    return NULL;
}

const char *die_name(Dwarf_Die *die)
{
    Dwarf_Attribute space;
    return dwarf_formstring(die_inherited(die, DW_AT_name, &space));
}

/* Lambdas have no name, so those of one function are numbered as the demangler numbers them. */
static struct child_list list_children(struct die_tree *tree, Dwarf_Die *parent)
{
    int parent_tag = dwarf_tag(parent);
    bool is_code = parent_tag == DW_TAG_subprogram || parent_tag == DW_TAG_lexical_block;
    uint32_t first = (uint32_t)tree->children.count;
    uint32_t lambdas[2] = {0}; /* structures, classes */
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = is_code ? dwarf_tag(&die) : 0;
        bool is_lambda =
            (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !die_name(&die);
        array_push(&tree->children,
                   (struct die_child){die, is_lambda ? ++lambdas[tag == DW_TAG_class_type] : 0});
    }
    return (struct child_list){first, (uint32_t)tree->children.count - first};
}

/* Moves `scope` to its child that is, or holds, `target`. */
static bool descend(struct die_tree *tree, struct die_child *scope, const Dwarf_Die *target)
{
    uint32_t *id = map_slot(&tree->list_of_parent, (uintptr_t)scope->die.addr);
    if (*id == NO_ID) {
        *id = (uint32_t)tree->lists.count;
        struct child_list listed = list_children(tree, &scope->die);
        array_push(&tree->lists, listed);
    }
    struct child_list list = tree->lists.items[*id];
    const struct die_child *children = tree->children.items;
    size_t after = FIRST_WHERE(
        at, list.count, (uintptr_t)children[list.first + at].die.addr > (uintptr_t)target->addr);
    if (after)
        *scope = children[list.first + after - 1];
    return after != 0;
}

static void add_own_name(Dwarf_Die *die, struct buffer *out)
{
    static const char *const spellings[][2] = {
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
    };
    const char *name = die_name(die);
    for (size_t i = 0; name && i < COUNT_OF(spellings); i++)
        if (strcmp(name, spellings[i][0]) == 0)
            name = spellings[i][1];
    if (name)
        buffer_puts(out, name);
    else if (dwarf_tag(die) == DW_TAG_namespace)
        buffer_puts(out, "(anonymous namespace)");
    else
        buffer_puts(out,
                    dwarf_tag(die) == DW_TAG_subroutine_type ? "{function}" : "{unnamed type}");
}

static void add_qualified_name(struct die_tree *tree, Dwarf_Die *die, struct buffer *out)
{
    struct die_child scope = {0};
    bool has_unit = dwarf_diecu(die, &scope.die, NULL, NULL);
    for (size_t depth = 0; has_unit && descend(tree, &scope, die); depth++) {
        if (depth == MAX_DIE_CHAIN || out->size > MAX_DEMANGLED_LENGTH) {
            buffer_puts(out, "...::");
            break;
        }
        if (dwarf_tag(&scope.die) == DW_TAG_lexical_block)
            continue;
        if (scope.lambda_number)
            buffer_printf(out, "{lambda#%u}", scope.lambda_number);
        else
            add_own_name(&scope.die, out);
        if (scope.die.addr == die->addr)
            return;
        buffer_puts(out, "::");
    }
    add_own_name(die, out);
}

/* NULL if the tag is not one that modifies another type. */
static const char *modifier_of(int tag, bool is_outermost)
{
    switch (tag) {
    case DW_TAG_pointer_type:
    case DW_TAG_array_type:
        return "*";
    case DW_TAG_reference_type:
        return "&";
    case DW_TAG_rvalue_reference_type:
        return "&&";
    case DW_TAG_const_type:
        return is_outermost ? "" : " const";
    case DW_TAG_volatile_type:
        return is_outermost ? "" : " volatile";
    case DW_TAG_typedef:
    case DW_TAG_restrict_type:
        return "";
    default:
        return NULL;
    }
}

/* Leaves the innermost type in `type`, and lists its modifiers, outermost first. False for void. */
static bool unwrap_type(Dwarf_Die *type, string_array *modifiers)
{
    modifiers->count = 0;
    for (size_t step = 0; step < MAX_DIE_CHAIN; step++) {
        if (!die_follow(type, DW_AT_type, type))
            return false;
        const char *modifier = modifier_of(dwarf_tag(type), !modifiers->count);
        if (!modifier)
            break;
        if (*modifier)
            array_push(modifiers, modifier);
    }
    return true;
}

static void add_parameters(struct die_tree *tree, Dwarf_Die *function, struct buffer *out)
{
    AUTO_FREE string_array modifiers = {0};
    const char *separator = "";
    bool is_const = false;
    buffer_putc(out, '(');
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        Dwarf_Die type = child;
        bool has_type = unwrap_type(&type, &modifiers);
        if (dwarf_hasattr(&child, DW_AT_artificial)) { /* `this` */
            is_const |= modifiers.count == 2 && strcmp(modifiers.items[1], " const") == 0;
            continue;
        }
        buffer_puts(out, separator);
        separator = ", ";
        if (out->size > MAX_DEMANGLED_LENGTH) {
            buffer_puts(out, "...");
            break;
        }
        if (has_type)
            add_qualified_name(tree, &type, out);
        else
            buffer_puts(out, "void");
        while (modifiers.count)
            buffer_puts(out, modifiers.items[--modifiers.count]);
    }
    buffer_puts(out, is_const ? ") const" : ")");
}

static bool is_cplusplus(Dwarf_Die *die)
{
    enum { CPLUSPLUS_17 = 0x2a, CPLUSPLUS_20 = 0x2b, CPLUSPLUS_23 = 0x3a }; /* newer than dwarf.h */
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == CPLUSPLUS_17 || language == CPLUSPLUS_20 || language == CPLUSPLUS_23;
}

bool spell_function(struct die_tree *tree, Dwarf_Die *function, struct buffer *out)
{
    Dwarf_Die declaration = *function;
    for (size_t step = 0; step < MAX_DIE_CHAIN; step++)
        if (!die_follow(&declaration, DW_AT_abstract_origin, &declaration) &&
            !die_follow(&declaration, DW_AT_specification, &declaration))
            break;
    if (!is_cplusplus(&declaration) || !die_name(&declaration))
        return false;
    add_qualified_name(tree, &declaration, out);
    add_parameters(tree, &declaration, out);
    return true;
}
