#include "symbols/name/namer.h"

#include "base/files.h"
#include "model/builder.h"
#include "symbols/binary/elf_sections.h"
#include "symbols/name/clones.h"
#include "symbols/name/demangle.h"
#include "symbols/name/unnamed.h"

void namer_init(struct namer *namer, struct profile *profile, uint32_t module,
                const struct binding *binding)
{
    *namer = (struct namer){.profile = profile,
                            .table = &binding->functions,
                            .module = profile->modules.items[module].name,
                            .has_clones =
                                !elf_section_named(binding->binary, ".go.buildinfo", NULL).size,
                            .function_of_extent = ids_create(binding->functions.extents.count)};
}

void namer_deinit(struct namer *namer)
{
    free(namer->function_of_extent);
    map_deinit(&namer->paths);
    map_deinit(&namer->names);
    map_deinit(&namer->demangled);
    map_deinit(&namer->host_of_source);
    map_deinit(&namer->symbols);
}

static const char *string_at(const struct namer *namer, uint32_t id)
{
    return id == NO_ID ? NULL : namer->profile->strings.strings.items[id].data;
}

/* Units reach one header by different paths, and its static functions are the same for all. */
static uint32_t path_id(struct namer *namer, const char *path)
{
    if (!path)
        return NO_ID;
    uint32_t *id = map_slot(&namer->paths, (uintptr_t)path);
    if (*id == NO_ID) {
        AUTO_FREE char *plain = path_plainest(path);
        *id = string_pool_id(&namer->profile->strings, text_of(plain));
    }
    return *id;
}

const char *namer_path(struct namer *namer, const char *path)
{
    return string_at(namer, path_id(namer, path));
}

static uint32_t name_id(struct namer *namer, const char *name)
{
    if (!name)
        return NO_ID;
    uint32_t *id = map_slot(&namer->names, (uintptr_t)name);
    if (*id == NO_ID)
        *id = string_pool_id(&namer->profile->strings, text_of(name));
    return *id;
}

/* `linkage_name` is a string of the profile. */
static const char *demangled(struct namer *namer, const char *linkage_name)
{
    if (!linkage_name || !is_mangled(linkage_name))
        return linkage_name;
    uint32_t *id = map_slot(&namer->demangled, (uintptr_t)linkage_name);
    if (*id == NO_ID) {
        AUTO(buffer_deinit) struct buffer name = {0};
        demangle(linkage_name, &name);
        *id = string_pool_id(&namer->profile->strings, (struct text){name.data, name.size});
    }
    return string_at(namer, *id);
}

static uint32_t add_function(struct namer *namer, const char *linkage_name,
                             const struct source_frame *source)
{
    struct function function = {.name = demangled(namer, linkage_name),
                                .linkage_name = linkage_name,
                                .module = namer->module,
                                .file = namer_path(namer, source->declaration_file),
                                .start_line = source->declaration_line,
                                .is_local = source->is_local};
    return profile_add_function(namer->profile, function);
}

/* File names point into the symbol table, one for each object file. */
static uint64_t symbol_key(struct text name, const char *file)
{
    return hash_add(hash_bytes(name.data, name.length), (uintptr_t)file);
}

/* Whether the function that a clone was made from is visible outside its file. */
static bool has_global_origin(struct namer *namer, const struct symbol *clone, struct text origin)
{
    if (!namer->symbols.count)
        array_each (symbol, &namer->table->symbols)
            *map_slot(&namer->symbols, symbol_key(text_of(symbol->name), symbol->file)) = 0;
    if (clone->file && map_get(&namer->symbols, symbol_key(origin, clone->file)) != NO_ID)
        return false;
    return map_get(&namer->symbols, symbol_key(origin, NULL)) != NO_ID;
}

static uint32_t add_origin(struct namer *namer, const struct symbol *clone, struct text name,
                           struct source_frame source, bool is_described)
{
    /* LTO numbers statics of one name; without DWARF, nothing else tells them apart. */
    const char *number = strstr(clone->name, ".lto_priv.");
    if (!is_described && number && number[strlen(".lto_priv.")] != '0')
        name = text_between(clone->name, strchrnul(number + strlen(".lto_priv."), '.'));
    /* DWARF describes an OpenMP region as a function of its own. */
    if (!is_described || strstr(clone->name, "omp_")) {
        source.is_local &= !has_global_origin(namer, clone, name);
        source.declaration_line = 0;
    }
    return add_function(namer, profile_text(namer->profile, name), &source);
}

/* As opposed to another function whose identical code the linker folded into this one. */
static bool names_same_function(struct namer *namer, const struct source_frame *source, uint32_t id)
{
    const char *name = namer->profile->functions.items[id].name;
    const char *described = demangled(namer, string_at(namer, name_id(namer, source->name)));
    return source->is_spelled_out || text_ends_with(text_of(described), name);
}

static uint64_t source_key(struct namer *namer, const struct source_frame *source)
{
    return map_pair(name_id(namer, source->name), path_id(namer, source->declaration_file));
}

/* DWARF also gives away the suffixes that no list could hold, such as target_clones' f.avx2. */
static struct text origin_name(const struct symbol *symbol, const struct source_frame *source)
{
    struct text plain = without_clone_suffixes(text_of(symbol->name));
    if (source->is_spelled_out && is_mangled(symbol->name)) /* C++'s own names have no dots */
        return text_between(symbol->name, strchrnul(symbol->name, '.'));
    size_t length = source->name ? strlen(source->name) : 0;
    if (length && length < plain.length && plain.data[length] == '.' &&
        text_starts_with(plain, source->name))
        plain.length = length;
    return plain;
}

static uint32_t add_host(struct namer *namer, const struct symbol *symbol,
                         struct source_frame source)
{
    struct profile *profile = namer->profile;
    bool is_described = source.name && source.declaration_file;
    if (!source.name)
        source.is_local = symbol->file != NULL;
    if (!source.declaration_file)
        source.declaration_file = source.file ? source.file : symbol->file;
    uint32_t function = add_function(namer, profile_string(profile, symbol->name), &source);
    uint32_t origin = function;
    struct text plain = origin_name(symbol, &source);
    if (namer->has_clones && *text_end(plain))
        origin = add_origin(namer, symbol, plain, source, is_described);
    profile->functions.items[function].origin = origin;
    if (is_described && names_same_function(namer, &source, origin)) {
        uint32_t *host = map_slot(&namer->host_of_source, source_key(namer, &source));
        *host = MIN(*host, origin);
    }
    return function;
}

static uint32_t described_function(struct namer *namer, const struct source_frame *source)
{
    uint32_t *function = map_slot(&namer->host_of_source, source_key(namer, source));
    if (*function == NO_ID)
        *function = add_function(namer, string_at(namer, name_id(namer, source->name)), source);
    return *function;
}

uint32_t namer_host(struct namer *namer, uint64_t address, const struct source_frame *source)
{
    const struct extent *extent = function_table_find(namer->table, address);
    if (!extent || !extent->symbol)
        return source->name ? described_function(namer, source)
                            : add_unknown_function(namer->profile, namer->module,
                                                   extent ? extent->start : address);
    uint32_t *function = &namer->function_of_extent[extent - namer->table->extents.items];
    if (*function == NO_ID)
        *function = add_host(namer, extent->symbol, *source);
    return *function;
}

uint32_t namer_inlined(struct namer *namer, const struct source_frame *source)
{
    if (!source->entry)
        return described_function(namer, source);
    uint32_t copy = namer_host(namer, source->entry, source);
    return namer->profile->functions.items[copy].origin;
}
