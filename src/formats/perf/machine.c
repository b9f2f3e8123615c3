#include "formats/perf/machine.h"

#include "base/files.h"
#include "model/runtime_modules.h"
#include "model/threads.h"

enum { MISC_DATA = 0x2000, MISC_EXEC = 0x2000, MISC_BUILD_ID = 0x4000 };

static const char *build_id_string(struct profile *profile, struct bytes id)
{
    AUTO(buffer_deinit) struct buffer digits = {0};
    buffer_hex(&digits, id);
    return profile_string(profile, buffer_string(&digits));
}

static uint32_t add_module(struct machine *machine, struct module module)
{
    bool is_kernel = module.path && starts_with(module.path, KERNEL_MODULE);
    if (is_kernel) {
        module.name = profile_string(machine->profile, KERNEL_MODULE);
        module.system = machine->system;
    }
    uintptr_t path = (uintptr_t)(is_kernel ? module.name : module.path);
    uint32_t known = map_get(&machine->build_id_of_path, path);
    if (!module.build_id && known != NO_ID)
        module.build_id = machine->profile->strings.strings.items[known].data;
    module.profile_directory = machine->directory;
    uint32_t id = profile_add_module(machine->profile, module);
    if (!module.build_id)
        *map_slot(&machine->unidentified, path) = id;
    /* Code that was listed in pieces, as a running process's may be, is still one mapping. */
    struct module *whole = &machine->profile->modules.items[id];
    if (whole->map_start - whole->map_offset == module.map_start - module.map_offset)
        whole->map_end = MAX(whole->map_end, module.map_end);
    return id;
}

void machine_init(struct machine *machine, struct profile *profile, const char *name)
{
    AUTO_FREE char *directory = path_directory(name);
    *machine = (struct machine){.profile = profile,
                                .directory = profile_string(profile, directory),
                                .layouts.profile = profile};
}

void machine_learn(struct machine *machine, const struct perf_file *file)
{
    struct profile *profile = machine->profile;
    if (!machine->system && file->host.length && file->release.length) {
        AUTO_FREE char *system =
            string_format("%.*s %.*s", TEXT_ARGS(file->host), TEXT_ARGS(file->release));
        machine->system = profile_string(profile, system);
    }
    while (machine->known_build_ids < file->build_ids.count) {
        const struct perf_build_id *entry = &file->build_ids.items[machine->known_build_ids++];
        const char *id = build_id_string(profile, entry->id);
        if (!id)
            continue;
        uint32_t string = string_pool_id(&profile->strings, text_of(id));
        uintptr_t path = (uintptr_t)profile_text(profile, entry->path);
        uint32_t module = map_get(&machine->unidentified, path);
        /* In a pipe it can come after the mapping. Until the end, the path finds that module. */
        if (module == NO_ID)
            *map_slot(&machine->build_id_of_path, path) = string;
        else
            array_push(&machine->late_build_ids, (struct keyed_id){string, module});
    }
}

void machine_finish(struct machine *machine)
{
    struct profile *profile = machine->profile;
    array_each (late, &machine->late_build_ids)
        profile->modules.items[late->id].build_id = profile->strings.strings.items[late->key].data;
}

void machine_deinit(struct machine *machine)
{
    layout_table_deinit(&machine->layouts);
    free(machine->threads.items);
    map_deinit(&machine->thread_of_tid);
    map_deinit(&machine->build_id_of_path);
    map_deinit(&machine->unidentified);
    free(machine->late_build_ids.items);
}

/* Valid until another thread is looked up. */
static struct perf_thread *thread_of(struct machine *machine, int32_t tid)
{
    uint32_t *id = map_slot(&machine->thread_of_tid, (uint32_t)tid);
    if (*id == NO_ID) {
        *id = (uint32_t)machine->threads.count;
        const char *name = tid == 0 ? profile_string(machine->profile, "swapper") : NULL;
        array_push(&machine->threads, (struct perf_thread){.name = name, .labels = NO_ID});
    }
    return &machine->threads.items[*id];
}

struct code_layout machine_layout(struct machine *machine, int32_t pid)
{
    return thread_of(machine, pid)->layout;
}

uint32_t machine_locate_system(struct machine *machine, enum processor_mode mode, uint64_t address,
                               enum address_role role)
{
    static const char *const paths[MISC_MODE + 1] = {[MODE_HYPERVISOR] = HYPERVISOR_MODULE,
                                                     [MODE_GUEST_KERNEL] = GUEST_KERNEL_MODULE,
                                                     [MODE_GUEST_USER] = GUEST_USER_MODULE};
    mode = paths[mode] ? mode : MODE_KERNEL;
    if (mode == MODE_KERNEL && layout_find(&machine->layouts, machine->kernel, address))
        return layout_locate(&machine->layouts, machine->kernel, address, role);
    uint32_t *module = &machine->module_of_mode[mode];
    if (!*module) {
        const char *path =
            profile_string(machine->profile, paths[mode] ? paths[mode] : KERNEL_MODULE);
        *module = 1 + add_module(machine, (struct module){path});
    }
    struct mapping anywhere = {.module = *module - 1, .space = ADDRESS_UNMAPPED};
    return mapping_locate(machine->profile, &anywhere, address, role);
}

uint32_t machine_labels(struct machine *machine, int32_t pid, int32_t tid)
{
    const char *process = thread_of(machine, pid)->name;
    struct perf_thread *thread = thread_of(machine, tid);
    if (thread->labels == NO_ID || thread->labelled_process != process ||
        thread->labelled_pid != pid) {
        thread->labels = profile_add_thread(machine->profile, process, pid, thread->name, tid);
        thread->labelled_process = process;
        thread->labelled_pid = pid;
    }
    return thread->labels;
}

static void rename_thread(struct machine *machine, int32_t tid, const char *name)
{
    struct perf_thread *thread = thread_of(machine, tid);
    thread->name = name;
    thread->labels = NO_ID;
}

static void follow_fork(struct machine *machine, struct cursor *body)
{
    int32_t pid = (int32_t)cursor_u32(body);
    int32_t parent_pid = (int32_t)cursor_u32(body);
    int32_t tid = (int32_t)cursor_u32(body);
    int32_t parent_tid = (int32_t)cursor_u32(body);
    rename_thread(machine, tid, thread_of(machine, parent_tid)->name);
    if (pid == parent_pid)
        return;
    struct code_layout inherited =
        layout_fork(&machine->layouts, &thread_of(machine, parent_pid)->layout);
    thread_of(machine, pid)->layout = inherited;
}

static void follow_comm(struct machine *machine, struct perf_record *record)
{
    int32_t pid = (int32_t)cursor_u32(&record->body);
    int32_t tid = (int32_t)cursor_u32(&record->body);
    rename_thread(machine, tid,
                  profile_text(machine->profile, perf_take_string(&record->body, UINT64_MAX)));
    if (record->misc & MISC_EXEC)
        thread_of(machine, pid)->layout = (struct code_layout){0};
}

/* `perf inject --jit` wraps each function in a file whose program header may be wrong or missing.
 */
static bool is_injected(const char *path)
{
    return starts_with(path_base(path), "jitted-") && text_ends_with(text_of(path), ".so");
}

static void describe_mapping(struct machine *machine, struct text path, int32_t pid,
                             struct module *module, struct mapping *mapping)
{
    struct profile *profile = machine->profile;
    if (text_starts_with(path, KERNEL_MODULE)) {
        /* Its "file offset" is where the symbol after the brackets was; 0 if that was secret. */
        module->path = text_is(path, KERNEL_MODULE "_text") ? profile_string(profile, KERNEL_MODULE)
                                                            : profile_text(profile, path);
        module->map_start = mapping->offset;
        mapping->space = mapping->offset ? ADDRESS_LOAD_RELATIVE : ADDRESS_UNMAPPED;
        mapping->offset = mapping->start - mapping->offset;

    } else if (path_is_anonymous(path)) {
        mapping_make_jit(mapping, module, profile, pid);

    } else {
        module_set_mapped_path(module, profile, path);
        module->is_main = !machine->has_main && pid > 0 && text_starts_with(path, "/") &&
                          path_could_be_program(module->path);
        machine->has_main |= module->is_main;
        if (module->path && is_injected(module->path))
            mapping->space = ADDRESS_LINK_TIME;
    }
}

static void read_identity(struct profile *profile, struct perf_record *record,
                          struct module *module)
{
    struct cursor fields = record->body;
    const uint8_t *identity = cursor_take(&record->body, 32);
    if (identity && record->misc & MISC_BUILD_ID) {
        module->build_id =
            build_id_string(profile, (struct bytes){identity + 4, MIN(identity[0], 20)});
        return;
    }
    cursor_u64(&fields); /* the device, which differs by the view of a layered file system */
    module->inode = cursor_u64(&fields);
    module->generation = cursor_u64(&fields);
}

static struct error *follow_mmap(struct machine *machine, struct perf_record *record)
{
    struct cursor *body = &record->body;
    int32_t pid = (int32_t)cursor_u32(body);
    cursor_u32(body);
    struct mapping mapping = {.start = cursor_u64(body), .space = ADDRESS_FILE_OFFSET};
    uint64_t length = cursor_u64(body);
    mapping.end = mapping.start + MIN(length, UINT64_MAX - mapping.start);
    mapping.offset = cursor_u64(body);
    struct module module = {
        .map_start = mapping.start, .map_end = mapping.end, .map_offset = mapping.offset};
    if (record->type == RECORD_MMAP2)
        read_identity(machine->profile, record, &module);
    if (cursor_failed(body) || record->misc & MISC_DATA || mapping.start == mapping.end ||
        (record->misc & MISC_MODE) >= MODE_GUEST_KERNEL)
        return NULL;
    describe_mapping(machine, perf_take_string(body, UINT64_MAX), pid, &module, &mapping);
    mapping.module = add_module(machine, module);
    if (mapping.space == ADDRESS_LOAD_RELATIVE)
        machine->module_of_mode[MODE_KERNEL] = mapping.module + 1;
    bool in_kernel = (record->misc & MISC_MODE) == MODE_KERNEL;
    return layout_add(&machine->layouts,
                      in_kernel ? &machine->kernel : &thread_of(machine, pid)->layout, mapping);
}

struct error *machine_update(struct machine *machine, struct perf_record record)
{
    if (record.type == RECORD_FORK)
        follow_fork(machine, &record.body);
    else if (record.type == RECORD_COMM)
        follow_comm(machine, &record);
    else if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2)
        TRY(follow_mmap(machine, &record));
    return cursor_failed(&record.body)
               ? error_create("a record of type %u is shorter than its fields", record.type)
               : NULL;
}
