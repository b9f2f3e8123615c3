/* The processes and threads of a perf recording, as they are at the record being read. */
#pragma once

#include "formats/perf/file.h"
#include "formats/perf/layout.h"

struct perf_thread {
    const char *name;
    struct code_layout layout; /* of the process, if this is its first thread */
    uint32_t labels;           /* valid while the two below are still true */
    const char *labelled_process;
    int32_t labelled_pid;
};

struct machine {
    struct profile *profile;
    const char *directory; /* of the profile */
    ARRAY(struct perf_thread) threads;
    struct map thread_of_tid;
    struct layout_table layouts;
    struct code_layout kernel;
    struct map build_id_of_path;            /* interned path to string id */
    const char *system;                     /* as in a module */
    uint32_t module_of_mode[MISC_MODE + 1]; /* for code outside every mapping; plus one */
    size_t known_build_ids;                 /* of the file's */
    struct map unidentified; /* interned path to a module that was mapped without a build ID */
    ARRAY(struct keyed_id) late_build_ids; /* a string id for such a module */
    bool has_main;
};

void machine_init(struct machine *machine, struct profile *profile, const char *name);
/* Takes in what the file has said of the system and its programs since the last call. */
void machine_learn(struct machine *machine, const struct perf_file *file);
void machine_finish(struct machine *machine);
void machine_deinit(struct machine *machine);

/* Follows a fork, an exec, a renaming or a new mapping. Other records are ignored. */
MUST_USE struct error *machine_update(struct machine *machine, struct perf_record record);

struct code_layout machine_layout(struct machine *machine, int32_t pid);
/* The location of an address that is not a process's own: the kernel's, or a guest's. */
uint32_t machine_locate_system(struct machine *machine, enum processor_mode mode, uint64_t address,
                               enum address_role role);
uint32_t machine_labels(struct machine *machine, int32_t pid, int32_t tid);
