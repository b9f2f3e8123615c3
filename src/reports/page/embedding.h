/*
 * Which source files may go into a report. A profile can name any path and a report is passed
 * around, so a file needs someone other than the profile to vouch for it: the program's debug
 * information, the project that the user is in, or --source-map. docs/pictures.md has the rules.
 */
#pragma once

#include "analysis/code/source_files.h"
#include "reports/report.h"

struct embedding {
    const struct report *report;
    struct source_files sources;
    char *project; /* a real path; NULL if the user is in none */
    struct string_pool debug_paths;
    bool knows_debug_paths;

    struct stat output; /* for a pipe, as a new file would be */
    char *output_path;  /* NULL unless the report is a file */
    bool is_made_private;

    struct string_pool asked;
    id_array refusals; /* by file asked for */
};

void embedding_init(struct embedding *embedding, const struct report *report);
void embedding_deinit(struct embedding *embedding);

/* The file, if it may go in. Otherwise one without a path or lines, whose `problem` says why. */
NEVER_NULL const struct source_file *embedding_take(struct embedding *embedding,
                                                    const char *recorded);
/* The same, or NULL if it has not been taken. */
const struct source_file *embedding_taken(struct embedding *embedding, const char *recorded);

/* Adds notes that list what went in and what stayed out. */
void embedding_account(struct embedding *embedding);
