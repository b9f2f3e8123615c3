#include "symbols/dwarf/file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/files.h"
#include "base/parallel.h"
#include "symbols/binary/elf_sections.h"

enum {
    COMPRESSED_ZSTD = 2,
    /* Deflate cannot do better, so a header that claims more is damaged. */
    MAX_SECTION_EXPANSION = 1032,
};

static const char damaged_section[] = "a compressed debug section is damaged";

/* NULL if the section is not one of DWARF's. */
static const char *debug_suffix(const char *name)
{
    if (starts_with(name, ".debug_"))
        return name + strlen(".debug_");
    return starts_with(name, ".zdebug_") ? name + strlen(".zdebug_") : NULL;
}

static enum dwarf_section section_kind(const char *name)
{
    static const char *const suffixes[DEBUG_SECTION_COUNT] = {
        "info",        "line", "abbrev", "str",      "line_str",
        "str_offsets", "addr", "ranges", "rnglists", "frame"};
    const char *suffix = debug_suffix(name);
    enum dwarf_section kind = DEBUG_INFO;
    while (kind < DEBUG_SECTION_COUNT && (!suffix || strcmp(suffix, suffixes[kind]) != 0))
        kind++;
    return kind;
}

struct inflation {
    struct dwarf_sections *sections;
    enum dwarf_section kind;
    uint32_t method;
    struct bytes packed;
    uint64_t size;
};

typedef ARRAY(struct inflation) inflation_array;

static void inflate_section(void *context, size_t task, size_t worker)
{
    (void)worker;
    const struct inflation *job = (const struct inflation *)context + task;
    uint8_t *data = job->sections->inflated[job->kind] = allocate(job->size, 1);
    bool whole = false;
    if (job->method == ELFCOMPRESS_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        if (!inflater)
            out_of_memory();
        whole = libdeflate_zlib_decompress(inflater, job->packed.data, job->packed.size, data,
                                           job->size, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    } else if (job->method == COMPRESSED_ZSTD) {
        whole = ZSTD_decompress(data, job->size, job->packed.data, job->packed.size) == job->size;
    }
    if (whole)
        job->sections->contents[job->kind] = (struct bytes){data, job->size};
    else
        job->sections->faults[job->kind] = damaged_section;
}

/* Returns the fault, if any. The older .zdebug form has "ZLIB" and a big-endian size. */
static const char *read_compression(struct cursor in, bool is_standard, struct inflation *job)
{
    if (is_standard) {
        job->method = cursor_u32(&in);
        cursor_take(&in, in.encoding.word_size - 4);
        job->size = cursor_word(&in);
        cursor_word(&in);
    } else {
        job->method = ELFCOMPRESS_ZLIB;
        in.encoding.big_endian = true;
        cursor_u32(&in);
        job->size = cursor_u64(&in);
    }
    size_t size = cursor_left(&in);
    job->packed = (struct bytes){cursor_take(&in, size), size};
    if (!size || !job->size)
        return damaged_section;
    if (job->size / MAX_SECTION_EXPANSION >= size)
        return "a debug section claims to expand beyond the limit of 1,032 times";
    return NULL;
}

static void find_sections(struct dwarf_sections *sections, const struct binary *file,
                          bool for_unwinding, inflation_array *jobs)
{
    sections->file = file && file->elf ? file : NULL;
    if (!sections->file)
        return;
    bool seen[DEBUG_SECTION_COUNT] = {0};
    for (struct section_walk walk = {.elf = file->elf}; section_walk_next(&walk);) {
        struct inflation job = {sections, section_kind(walk.name)};
        if (job.kind == DEBUG_SECTION_COUNT || seen[job.kind] ||
            (job.kind == DEBUG_FRAME) != for_unwinding)
            continue;
        seen[job.kind] = true;
        struct bytes bytes = section_walk_bytes(&walk);
        bool is_standard = walk.header.sh_flags & SHF_COMPRESSED;
        if (!is_standard && walk.name[1] != 'z') {
            sections->contents[job.kind] = bytes;
            continue;
        }
        sections->faults[job.kind] =
            read_compression(cursor_of(bytes, file->encoding), is_standard, &job);
        if (!sections->faults[job.kind])
            array_push(jobs, job);
    }
}

static bool has_function_at_zero(const struct binary *binary)
{
    if (!binary_code_section(binary, 0))
        return false;
    array_each (symbol, &binary_with_symbols(binary)->symbols)
        if (!symbol->address && symbol->type == SYMBOL_FUNCTION)
            return true;
    return false;
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct inflation *)b)->size, ((const struct inflation *)a)->size);
}

void dwarf_files_load(struct dwarf_file *files, size_t count, size_t jobs)
{
    AUTO_FREE inflation_array inflations = {0};
    for (struct dwarf_file *file = files; file != files + count; file++) {
        const struct binary *holder = binary_with_dwarf(file->binary);
        find_sections(&file->own, holder, file->for_unwinding, &inflations);
        find_sections(&file->alternate, holder ? holder->alternate : NULL, file->for_unwinding,
                      &inflations);
        file->code_at_zero = has_function_at_zero(file->binary);
    }
    if (inflations.count)
        qsort(inflations.items, inflations.count, sizeof *inflations.items, largest_first);
    parallel_for(jobs, inflations.count, inflate_section, inflations.items);
}

void dwarf_file_deinit(struct dwarf_file *file)
{
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
        free(file->own.inflated[kind]);
        free(file->alternate.inflated[kind]);
    }
    *file = (struct dwarf_file){0};
}

uint64_t dwarf_file_size(const struct dwarf_file *file)
{
    uint64_t size = 0;
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
        size += file->own.contents[kind].size + file->alternate.contents[kind].size;
    return size;
}

const char *dwarf_file_fault(const struct dwarf_file *file)
{
    const char *fault = NULL;
    for (size_t kind = 0; !fault && kind < DEBUG_SECTION_COUNT; kind++)
        fault = file->own.faults[kind] ? file->own.faults[kind] : file->alternate.faults[kind];
    return fault;
}

bool dwarf_is_live(const struct dwarf_file *file, uint64_t start)
{
    return start > 1 ? binary_code_section(file->binary, start) != NULL : file->code_at_zero;
}

/*
 * Points a private view of the file at the shared sections, and hides the rest from libdw, which
 * would inflate them all and follow a dwz link without checking where it leads.
 */
static void substitute_sections(Elf *elf, const struct dwarf_sections *sections)
{
    for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
        if (walk.header.sh_type == SHT_STRTAB) /* the sections' names are in one */
            continue;
        enum dwarf_section kind = section_kind(walk.name);
        bool wanted = kind != DEBUG_SECTION_COUNT && sections->contents[kind].size;
        walk.header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        walk.header.sh_type = wanted ? SHT_PROGBITS : SHT_NOBITS;
        gelf_update_shdr(walk.section, &walk.header);
        Elf_Data *data = wanted ? elf_getdata(walk.section, NULL) : NULL;
        if (data) {
            data->d_buf = (void *)sections->contents[kind].data;
            data->d_size = sections->contents[kind].size;
        }
    }
}

bool dwarf_would_follow_link(Dwarf *dwarf)
{
    const char *name;
    const void *build_id;
    return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &build_id) > 0;
}

/* Dwarf_OOM asks for the attribute, which _Noreturn does not give. */
__attribute__((noreturn)) static void libdw_out_of_memory(void)
{
    out_of_memory();
}

/* The file is opened anew because libdw looks for .dwo files beside its descriptor's path. */
static Dwarf *begin(const struct dwarf_sections *sections, Elf **elf)
{
    AUTO(close_fd) int fd = -1;
    if (sections->file)
        error_destroy(open_regular_file(sections->file->path, &fd));
    *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (!*elf)
        return NULL;
    substitute_sections(*elf, sections);
    Dwarf *dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
    elf_cntl(*elf, ELF_C_FDDONE);
    if (!dwarf || dwarf_would_follow_link(dwarf)) {
        dwarf_end(dwarf);
        return NULL;
    }
    dwarf_new_oom_handler(dwarf, libdw_out_of_memory);
    return dwarf;
}

void dwarf_handle_open(struct dwarf_handle *handle, const struct dwarf_file *file)
{
    handle->dwarf = begin(&file->own, &handle->elf);
    handle->alternate = begin(&file->alternate, &handle->alternate_elf);
    if (handle->dwarf && handle->alternate)
        dwarf_setalt(handle->dwarf, handle->alternate);
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
    dwarf_end(handle->dwarf);
    dwarf_end(handle->alternate);
    elf_end(handle->elf);
    elf_end(handle->alternate_elf);
    *handle = (struct dwarf_handle){0};
}
