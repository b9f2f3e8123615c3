#include "record/sampler/code_files.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "model/runtime_modules.h"
#include "symbols/binary/containers.h"
#include "symbols/binary/open.h"

#define VDSO "[vdso]"

void code_files_deinit(struct code_files *files)
{
    bindings_deinit(&files->bindings);
    map_deinit(&files->module_of_file);
}

/* Takes the binary, which may be NULL. */
static uint32_t add_module(struct code_files *files, struct module module, struct binary *binary)
{
    module.build_id = binary ? profile_string(files->profile, binary->build_id) : NULL;
    uint32_t id = profile_add_module(files->profile, module);
    bindings_cover_modules(&files->bindings, files->profile);
    struct binding *binding = &files->bindings.of_module.items[id];
    if (!binary || binding->binary) {
        binary_destroy(binary);
        return id;
    }
    free(binary->path);
    binary->path = string_copy(module.path);
    binding->binary = binary;
    array_push(&files->bindings.found, binary);
    return id;
}

/* Every 64-bit process has the same as ours. Its section headers are its end. */
static struct binary *open_vdso(void)
{
    const Elf64_Ehdr *header =
        (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    struct binary *binary = allocate_zeroed(1, sizeof *binary);
    binary->owned_data = memcpy(allocate(size, 1), header, size);
    struct error *error = elf_read_memory(binary->owned_data, size, binary);
    if (error)
        binary_release(&binary);
    error_destroy(error);
    return binary;
}

/*
 * A path that opens the very file that was mapped, though it be deleted or in a container; or NULL.
 * On a layered file system the inode numbers can differ, and then the recorded path has to do.
 */
static char *find_mapped_file(pid_t pid, const struct module *module, struct stat *status)
{
    char *paths[] = {string_copy(module->path), string_format("/proc/%d/exe", pid),
                     string_format("/proc/%d/root%s", pid, module->path),
                     string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                   module->map_start, module->map_end)};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(paths) && !found; i++)
        if (stat(paths[i], status) == 0 && status->st_ino == module->inode)
            found = string_copy(paths[i]);
    if (!found && !module->deleted && stat(paths[2], status) == 0 &&
        status->st_ctime < time(NULL) - 1)
        found = string_copy(paths[2]);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
    return found;
}

static uint32_t module_of_file(struct code_files *files, pid_t pid, struct module module)
{
    struct stat status;
    AUTO_FREE char *path = find_mapped_file(pid, &module, &status);
    if (!path)
        return add_module(files, module, NULL);
    uint64_t identity = hash_add(hash_word(status.st_ino), status.st_dev);
    identity = hash_add(hash_add(identity, (uint64_t)status.st_ctim.tv_sec),
                        (uint64_t)status.st_ctim.tv_nsec);
    uint32_t *known = map_slot(&files->module_of_file, identity);
    if (*known == NO_ID) {
        struct binary *binary;
        error_destroy(binary_open(path, &binary));
        *known = add_module(files, module, binary);
    }
    return *known;
}

struct mapping code_files_add(struct code_files *files, pid_t pid, struct listed_mapping listed)
{
    struct mapping mapping = {listed.start, listed.end, listed.offset, NO_ID, ADDRESS_FILE_OFFSET};
    struct module module = {.inode = listed.inode,
                            .map_start = listed.start,
                            .map_end = listed.end,
                            .map_offset = listed.offset};
    module_set_mapped_path(&module, files->profile, listed.path);
    if (path_is_anonymous(listed.path)) {
        module.deleted = false;
        mapping_make_jit(&mapping, &module, files->profile, pid);
        mapping.module = add_module(files, module, NULL);
    } else if (text_is(listed.path, VDSO) && listed.start > UINT32_MAX) {
        uint32_t *known = map_slot(&files->module_of_file, 0);
        mapping.module = *known = *known != NO_ID ? *known : add_module(files, module, open_vdso());
    } else {
        mapping.module = module_of_file(files, pid, module);
    }
    return mapping;
}

void code_files_add_kernel(struct code_files *files)
{
    FILE *list = fopen("/proc/kallsyms", "re");
    uint64_t start = 0;
    for (char line[512]; list && fgets(line, sizeof line, list);) {
        struct text text = text_of(line);
        if (text_ends_with(text, " _stext\n") &&
            text_take_hex(&text, &start)) /* Arm lists no _text */
            break;
    }
    if (list)
        (void)fclose(list);
    if (!start)
        return;
    struct module kernel = {profile_string(files->profile, KERNEL_MODULE "_stext"),
                            .name = profile_string(files->profile, KERNEL_MODULE),
                            .map_start = start, .map_end = UINT64_MAX};
    files->kernel = (struct mapping){start, UINT64_MAX, 0, add_module(files, kernel, NULL),
                                     ADDRESS_LOAD_RELATIVE};
}

const struct binary *code_files_program(struct code_files *files, pid_t pid)
{
    AUTO_FREE char *link = string_format("/proc/%d/exe", pid);
    AUTO_FREE char *path = proc_link(pid, "exe");
    struct stat status;
    if (!path || stat(link, &status) != 0)
        return NULL;
    struct module module = {.inode = status.st_ino};
    module_set_mapped_path(&module, files->profile, text_of(path));
    return code_files_binary(files, module_of_file(files, pid, module));
}

const struct binary *code_files_binary(void *files, uint32_t module)
{
    return ((const struct code_files *)files)->bindings.of_module.items[module].binary;
}

struct bindings code_files_take(struct code_files *files)
{
    struct bindings bindings = files->bindings;
    files->bindings = (struct bindings){0};
    array_each (binding, &bindings.of_module) {
        struct error *error = binding->binary ? binary_check_unchanged(binding->binary) : NULL;
        if (error)
            binding->binary = NULL;
        error_destroy(error);
    }
    return bindings;
}
