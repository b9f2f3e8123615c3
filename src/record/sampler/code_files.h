/*
 * The files whose code the recorded processes run. Each is opened when it is first mapped and stays
 * open, so it is named rightly even if it is deleted or rebuilt before the recording ends.
 */
#pragma once

#include "formats/mapping.h"
#include "record/sampler/procfs.h"
#include "symbols/find/bindings.h"

/* Set `profile` and zero the rest to begin. */
struct code_files {
    struct profile *profile;
    struct bindings bindings;
    struct map module_of_file; /* by a hash of the file's identity and its last change */
    struct mapping kernel;     /* empty if its addresses are hidden from us */
};

void code_files_deinit(struct code_files *files);

struct mapping code_files_add(struct code_files *files, pid_t pid, struct listed_mapping listed);
void code_files_add_kernel(struct code_files *files);
/* The program that a process runs; NULL if it cannot be read. */
const struct binary *code_files_program(struct code_files *files, pid_t pid);
/* For the stack walker; `files` is a struct code_files. */
const struct binary *code_files_binary(void *files, uint32_t module);

/* Hands over the files for naming, without those that have been written over. */
struct bindings code_files_take(struct code_files *files);
