/*
 * Finds and reads the source files that a profile names.
 *
 * A file is looked for where --source-map sends it, at its recorded path, and then, with more and
 * more of its leading folders dropped, beside the program, beside the profile and in the current
 * folder. A profile can name any path, so only regular text files whose real names are those of
 * source code are read: never /etc/passwd or a private key.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/find/bindings.h"

enum source_route {
    SOURCE_MAPPED,   /* --source-map leads to it */
    SOURCE_RECORDED, /* at its recorded path; a relative one may start from any of the folders */
    SOURCE_GUESSED,  /* by the end of its path alone */
};

struct source_file {
    char *path;          /* where it was found; NULL if it was not */
    const char *problem; /* then why, as "was not found" */
    enum source_route route;
    struct stat status;
    struct buffer contents;
    ARRAY(struct text) lines; /* without their ends; line N is item N - 1 */
};

struct source_files {
    const string_array *maps;
    string_array folders;
    struct string_pool names;
    ARRAY(struct source_file *) of_name;
    uint64_t bytes_read;
};

/* `maps` holds OLD=NEW pairs and must outlive `files`. `bindings` may be NULL. */
void source_files_init(struct source_files *files, const struct profile *profile,
                       const struct bindings *bindings, const string_array *maps);
/* One more folder to look in, last. */
void source_files_add_folder(struct source_files *files, const char *folder);
void source_files_deinit(struct source_files *files);
/* A usage error if one of `maps` is not OLD=NEW. */
MUST_USE struct error *source_maps_check(const string_array *maps);

/* Reads each file once. The result lasts as long as `files`. `recorded` may be NULL. */
NEVER_NULL const struct source_file *source_files_get(struct source_files *files,
                                                      const char *recorded);

/* Empty if there is no such line. Write it with escape_source(). */
static inline struct text source_file_line(const struct source_file *file, uint32_t line)
{
    return line && line <= file->lines.count ? file->lines.items[line - 1] : text_of("");
}
