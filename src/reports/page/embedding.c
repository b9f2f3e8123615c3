#include "reports/page/embedding.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "base/containers/sort.h"
#include "base/files.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/find/binder.h"

enum refusal { ADMITTED, ONLY_ALIKE, UNVOUCHED, PRIVATE, REFUSAL_COUNT };

static const struct {
    struct source_file stand_in;
    const char *reason;
} refusals[REFUSAL_COUNT] = {
    [ONLY_ALIKE] = {{.problem = "was left out: a file here only has a like name"},
                    "only the end of the path fits; allow with --source-map OLD=NEW"},
    [UNVOUCHED] = {{.problem = "was left out: it is not of the project or the program"},
                   "neither in this project nor named by the program's debug information; allow "
                   "with --source-map FOLDER=FOLDER"},
    [PRIVATE] = {{.problem = "was left out: fewer people may read it than this report"},
                 "more people can read the report; write it with `umask 077`, to a new file"},
};

static bool holds(const char *folder, const char *path)
{
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    return real && path_is_within(real, folder);
}

/* A home folder, or one above it, holds far more than a project. */
static bool is_too_wide(const char *folder)
{
    const struct passwd *user = getpwuid(getuid());
    return strcmp(folder, "/") == 0 || holds(folder, getenv("HOME")) ||
           holds(folder, user ? user->pw_dir : NULL);
}

static char *find_project(void)
{
    AUTO_FREE char *current = realpath(".", NULL);
    if (!current || is_too_wide(current))
        return NULL;
    AUTO_FREE char *folder = string_copy(current);
    for (; *folder && !is_too_wide(folder); *strrchr(folder, '/') = '\0') {
        AUTO_FREE char *git = path_join(folder, ".git");
        if (access(git, F_OK) == 0)
            return string_copy(folder);
    }
    return string_copy(current);
}

static void find_output(struct embedding *self)
{
    int fd = self->report->output_fd;
    if (fstat(fd, &self->output) != 0 || !S_ISREG(self->output.st_mode)) {
        mode_t mask = umask(0);
        umask(mask);
        self->output = (struct stat){.st_mode = 0666 & ~mask, .st_gid = getegid()};
        return;
    }
    AUTO_FREE char *link = string_format("/proc/self/fd/%d", fd);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    self->output_path = string_copy_n(path, (size_t)MAX(length, 0));
}

void embedding_init(struct embedding *embedding, const struct report *report)
{
    *embedding = (struct embedding){report, .project = find_project()};
    source_files_init(&embedding->sources, report->slice->profile, report->bindings,
                      &report->options->source_maps);
    if (embedding->project)
        source_files_add_folder(&embedding->sources, embedding->project);
    find_output(embedding);
}

void embedding_deinit(struct embedding *embedding)
{
    source_files_deinit(&embedding->sources);
    string_pool_deinit(&embedding->debug_paths);
    string_pool_deinit(&embedding->asked);
    free(embedding->refusals.items);
    free(embedding->project);
    free(embedding->output_path);
}

static void add_debug_paths(struct embedding *self, uint32_t module, struct ids locations)
{
    const struct report *report = self->report;
    const struct profile *profile = report->slice->profile;
    const struct binding *binding =
        bindings_require(report->bindings, profile, module, report->symbols);
    if (!binding->binary || (binding->given && binding->mismatch))
        return;
    AUTO_FREE ARRAY(struct keyed_id) sorted = {0};
    for (const uint32_t *id = locations.items; id < locations.items + locations.count; id++) {
        const struct location *location = &profile->locations.items[*id];
        struct address address = location->address;
        uint64_t linked = location->link_address;
        if (linked || binary_link_address(binding->binary, address.space,
                                          address_adjust(address, address.offset), &linked))
            array_push(&sorted, (struct keyed_id){linked, *id});
    }
    sort_keyed_ids(sorted.items, sorted.count);
    AUTO_FREE u64_array addresses = {0};
    array_each (entry, &sorted)
        array_push(&addresses, entry->key);
    AUTO(source_frames_deinit) struct source_frames found = {0};
    dwarf_resolve(binding->binary, addresses.items, addresses.count, &found);
    array_each (frame, &found.frames) {
        AUTO_FREE char *plain = frame->file ? path_plainest(frame->file) : NULL;
        if (plain)
            string_pool_id(&self->debug_paths, text_of(plain));
    }
}

/* A profile's own word is not taken, so one address of each file is looked up in its program. */
static void find_debug_paths(struct embedding *self)
{
    const struct profile *profile = self->report->slice->profile;
    AUTO(map_deinit) struct map seen = {0};
    AUTO_FREE uint32_t *module_of_witness = ids_create(profile->locations.count);
    array_each (frame, &profile->frames) {
        struct address address = profile->locations.items[frame->location].address;
        if (!frame->file || address.module == NO_ID || address.space == ADDRESS_NONE)
            continue;
        /* Two builds may name one file, and only one of them be here. */
        uint32_t *witness = map_slot(&seen, hash_add((uintptr_t)frame->file, address.module));
        if (*witness == NO_ID)
            module_of_witness[frame->location] = address.module;
        *witness = frame->location;
    }
    AUTO(groups_deinit) struct groups witnesses;
    groups_init(&witnesses, profile->modules.count, module_of_witness, sizeof(uint32_t),
                profile->locations.count);
    for (uint32_t module = 0; module < profile->modules.count; module++)
        if (groups_get(&witnesses, module).count)
            add_debug_paths(self, module, groups_get(&witnesses, module));
    self->knows_debug_paths = true;
}

static bool is_in_debug_information(struct embedding *self, const char *recorded)
{
    if (!self->knows_debug_paths)
        find_debug_paths(self);
    AUTO_FREE char *plain = path_plainest(recorded);
    return string_pool_find(&self->debug_paths, text_of(plain)) != NO_ID;
}

static bool is_beside_a_program(const struct embedding *self, const char *real)
{
    array_each (binding, &self->report->bindings->of_module) {
        AUTO_FREE char *program = binding->binary ? realpath(binding->binary->path, NULL) : NULL;
        AUTO_FREE char *folder = program ? path_directory(program) : NULL;
        if (folder && !is_too_wide(folder) && path_is_within(real, folder))
            return true;
    }
    return false;
}

static enum refusal judge_origin(struct embedding *self, const char *recorded,
                                 const struct source_file *file, const char *real)
{
    if (file->route != SOURCE_RECORDED)
        return file->route == SOURCE_MAPPED ? ADMITTED : ONLY_ALIKE;
    AUTO_FREE char *normal = path_normalize(recorded);
    bool is_base_name = !strchr(normal, '/');
    bool is_in_project = self->project && path_is_within(real, self->project);
    if (is_in_project && !is_base_name)
        return ADMITTED;
    /* A relative path does not say where it starts. */
    if (is_in_debug_information(self, recorded) &&
        (*recorded == '/' || is_in_project || is_beside_a_program(self, real)))
        return ADMITTED;
    return is_base_name ? ONLY_ALIKE : UNVOUCHED;
}

static bool admits_readers(const struct stat *file, const struct stat *report)
{
    bool is_public = file->st_mode & S_IROTH;
    bool is_for_group = file->st_mode & S_IRGRP && file->st_gid == report->st_gid;
    return is_public ||
           (!(report->st_mode & S_IROTH) && (is_for_group || !(report->st_mode & S_IRGRP)));
}

/* Whether a folder keeps others from a file, but not from the report. */
static bool is_behind_closed_folder(const struct embedding *self, const char *real)
{
    AUTO_FREE char *folder = string_copy(real);
    struct stat status;
    for (char *end; (end = strrchr(folder, '/')) > folder;) {
        *end = '\0';
        if (!path_is_within(self->output_path, folder) && stat(folder, &status) == 0 &&
            !(status.st_mode & S_IXOTH))
            return true;
    }
    return false;
}

/* Most home folders are closed, so for that alone the report is closed too, and keeps its source.
 */
static enum refusal judge_readers(struct embedding *self, const struct source_file *file,
                                  const char *real)
{
    if (!admits_readers(&file->status, &self->output))
        return PRIVATE;
    if (!self->output_path || !(self->output.st_mode & (S_IRGRP | S_IROTH)) ||
        self->is_made_private || !is_behind_closed_folder(self, real))
        return ADMITTED;
    self->is_made_private = fchmod(self->report->output_fd, self->output.st_mode & S_IRWXU) == 0;
    return self->is_made_private ? ADMITTED : PRIVATE;
}

static enum refusal judge(struct embedding *self, const char *recorded)
{
    const struct source_file *file = source_files_get(&self->sources, recorded);
    if (!file->path)
        return ADMITTED; /* it has no lines to give */
    AUTO_FREE char *real = realpath(file->path, NULL);
    enum refusal refusal = real ? judge_origin(self, recorded, file, real) : UNVOUCHED;
    return refusal ? refusal : judge_readers(self, file, real);
}

const struct source_file *embedding_take(struct embedding *embedding, const char *recorded)
{
    uint32_t id = string_pool_id(&embedding->asked, text_of(recorded));
    if (id == embedding->refusals.count) {
        enum refusal refusal = judge(embedding, recorded);
        array_push(&embedding->refusals, refusal);
    }
    enum refusal refusal = embedding->refusals.items[id];
    return refusal ? &refusals[refusal].stand_in : source_files_get(&embedding->sources, recorded);
}

const struct source_file *embedding_taken(struct embedding *embedding, const char *recorded)
{
    return string_pool_find(&embedding->asked, text_of(recorded)) == NO_ID
               ? NULL
               : embedding_take(embedding, recorded);
}

/* Returns how many there are. */
static size_t list_files(struct buffer *out, struct embedding *self, enum refusal refusal)
{
    size_t count = 0;
    for (size_t id = 0; id < self->refusals.count; id++) {
        const char *recorded = self->asked.strings.items[id].data;
        const char *path = source_files_get(&self->sources, recorded)->path;
        if (!path || self->refusals.items[id] != refusal)
            continue;
        buffer_printf(out, "%s%s", count++ ? ", " : "", path);
        if (refusal == ONLY_ALIKE && strcmp(path, recorded) != 0)
            buffer_printf(out, " for %s", recorded);
    }
    return count;
}

void embedding_account(struct embedding *embedding)
{
    struct warnings *warnings = embedding->report->warnings;
    for (enum refusal refusal = ADMITTED; refusal < REFUSAL_COUNT; refusal++) {
        AUTO(buffer_deinit) struct buffer files = {0};
        size_t count = list_files(&files, embedding, refusal);
        if (count && refusal)
            warnings_note(warnings, "the report leaves out %s: %s", buffer_string(&files),
                          refusals[refusal].reason);
        else if (count)
            warnings_note(warnings,
                          "the report embeds source code from %zu file%s (--no-source leaves it "
                          "out): %s",
                          count, count == 1 ? "" : "s", buffer_string(&files));
    }
    if (embedding->is_made_private)
        warnings_note(warnings, "only you can read the report, since its source is in a folder "
                                "that is closed to others");
}
