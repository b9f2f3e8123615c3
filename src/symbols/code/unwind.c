#include "symbols/code/unwind.h"

#include <elfutils/libdwfl.h>
#include <endian.h>

#include "symbols/find/binder.h"

/* Each keeps its files open, and processes mostly take turns in small groups. */
enum { CACHED_LAYOUTS = 16, MAX_FRAMES = 8192, THREAD_ID = 1 };

struct cached_layout {
    uint64_t layout, last_use;
    Dwfl *dwfl;       /* NULL if libdwfl failed */
    struct map tried; /* from the start of each mapping that a stack has reached to its module */
};

struct unwinding {
    const struct profile *profile;
    const struct symbol_options *options;
    struct bindings bindings;
    struct cached_layout cache[CACHED_LAYOUTS];
    uint64_t clock;
    Elf64_Ehdr header;
    Elf *processor; /* just `header`: it tells libdwfl what to unwind before any file is known */

    const struct stack_snapshot *snapshot;
    struct cached_layout *current;
    unwound_frames *frames;
    bool read_past_copy;
};

static pid_t next_thread(Dwfl *dwfl, void *unwinding, void **thread)
{
    (void)dwfl;
    if (*thread)
        return 0;
    *thread = unwinding;
    return THREAD_ID;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *result, void *opaque)
{
    (void)dwfl;
    struct unwinding *unwinding = opaque;
    uint64_t stack_pointer = unwinding->snapshot->registers[REGISTER_SP];
    struct cursor stack = cursor_of(unwinding->snapshot->stack, (struct encoding){8, false});
    cursor_seek(&stack, address - stack_pointer);
    *result = cursor_u64(&stack);
    unwinding->read_past_copy |= cursor_failed(&stack) && address >= stack_pointer;
    return !cursor_failed(&stack);
}

static bool set_registers(Dwfl_Thread *thread, void *opaque)
{
    const struct unwinding *unwinding = opaque;
    return dwfl_thread_state_registers(thread, 0, REGISTER_COUNT, unwinding->snapshot->registers);
}

/* Unwind tables are in the program itself; the default search could go to the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static void report_mapping(struct unwinding *unwinding, Dwfl *dwfl,
                           const struct mapped_code *mapping)
{
    const struct binary *binary = bindings_require(&unwinding->bindings, unwinding->profile,
                                                   mapping->module, unwinding->options)
                                      ->binary;
    if (!binary || binary->machine != EM_X86_64)
        return;
    array_each (segment, &binary->segments) {
        if (segment->executable &&
            segment->offset < mapping->offset + (mapping->end - mapping->start) &&
            mapping->offset < segment->offset + segment->memory_size) {
            uint64_t bias = mapping->start - mapping->offset + segment->offset - segment->address;
            /* A second piece of the same file is refused as overlapping, which does no harm. */
            if (!dwfl_addrmodule(dwfl, mapping->end - 1))
                dwfl_report_elf(dwfl, binary->path, binary->path, -1, bias, true);
            return;
        }
    }
}

/* A process can have far more mappings than its stacks reach, so each is reported on first use. */
static void report_code_at(struct unwinding *unwinding, uint64_t address)
{
    const struct stack_snapshot *snapshot = unwinding->snapshot;
    struct mapped_code code;
    if (!snapshot->find_code(snapshot->process, address, &code))
        return;
    uint32_t *tried = map_slot(&unwinding->current->tried, code.start);
    if (*tried == code.module)
        return;
    *tried = code.module;
    dwfl_report_begin_add(unwinding->current->dwfl);
    report_mapping(unwinding, unwinding->current->dwfl, &code);
    dwfl_report_end(unwinding->current->dwfl, NULL, NULL);
}

static void close_layout(struct cached_layout *entry)
{
    dwfl_end(entry->dwfl);
    map_deinit(&entry->tried);
    *entry = (struct cached_layout){0};
}

static Dwfl *open_layout(struct unwinding *unwinding)
{
    static const Dwfl_Callbacks files = {.find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks thread = {.next_thread = next_thread,
                                                 .memory_read = read_memory,
                                                 .set_initial_registers = set_registers};
    Dwfl *dwfl = dwfl_begin(&files);
    if (!dwfl)
        return NULL;
    if (dwfl_attach_state(dwfl, unwinding->processor, THREAD_ID, &thread, unwinding))
        return dwfl;
    dwfl_end(dwfl);
    return NULL;
}

static struct cached_layout *current_layout(struct unwinding *unwinding)
{
    struct cached_layout *entry = unwinding->cache;
    for (struct cached_layout *other = entry; other < unwinding->cache + CACHED_LAYOUTS; other++) {
        if (other->layout == unwinding->snapshot->layout) {
            entry = other;
            break;
        }
        if (other->last_use < entry->last_use)
            entry = other;
    }
    if (entry->layout != unwinding->snapshot->layout) {
        close_layout(entry);
        entry->layout = unwinding->snapshot->layout;
        entry->dwfl = open_layout(unwinding);
    }
    entry->last_use = ++unwinding->clock;
    return entry;
}

static int add_frame(Dwfl_Frame *frame, void *opaque)
{
    struct unwinding *unwinding = opaque;
    Dwarf_Addr address;
    bool interrupted;
    if (!dwfl_frame_pc(frame, &address, NULL) || !address)
        return DWARF_CB_ABORT;
    /* Telling an interrupted frame from a caller already takes its unwind tables. */
    report_code_at(unwinding, address);
    if (!dwfl_frame_pc(frame, &address, &interrupted))
        return DWARF_CB_ABORT;
    array_push(unwinding->frames,
               (struct unwound_frame){address, interrupted ? ROLE_INSTRUCTION : ROLE_RETURN});
    return unwinding->frames->count < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool unwind(void *state, const struct stack_snapshot *snapshot, unwound_frames *frames)
{
    struct unwinding *unwinding = state;
    unwinding->snapshot = snapshot;
    unwinding->frames = frames;
    unwinding->read_past_copy = false;
    frames->count = 0;
    unwinding->current = current_layout(unwinding);
    Dwfl *dwfl = unwinding->current->dwfl;
    if (dwfl) /* an error is only where the stack ends */
        dwfl_getthread_frames(dwfl, THREAD_ID, add_frame, unwinding);
    if (!frames->count)
        array_push(frames,
                   (struct unwound_frame){snapshot->registers[REGISTER_PC], ROLE_INSTRUCTION});
    return !unwinding->read_past_copy;
}

static void *begin(const struct unwinder *unwinder, const struct profile *profile)
{
    const struct dwarf_unwinder *self = (const struct dwarf_unwinder *)unwinder;
    struct unwinding *unwinding = allocate_zeroed(1, sizeof *unwinding);
    unwinding->profile = profile;
    unwinding->options = self->options;
    unwinding->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_machine = htole16(EM_X86_64)};
    elf_version(EV_CURRENT);
    unwinding->processor = elf_memory((char *)&unwinding->header, sizeof unwinding->header);
    array_each (path, self->programs)
        error_destroy(bindings_give(&unwinding->bindings, *path)); /* loading has reported it */
    return unwinding;
}

static void end(void *state)
{
    struct unwinding *unwinding = state;
    for (size_t i = 0; i < CACHED_LAYOUTS; i++)
        close_layout(&unwinding->cache[i]);
    elf_end(unwinding->processor);
    bindings_deinit(&unwinding->bindings);
    free(unwinding);
}

struct dwarf_unwinder dwarf_unwinder_of(const string_array *programs,
                                        const struct symbol_options *options)
{
    return (struct dwarf_unwinder){{begin, unwind, end}, programs, options};
}
