#include "symbols/find/candidates.h"

#include "symbols/binary/open.h"

enum { MAX_MODULES_PER_FILE = 64 };

void candidates_deinit(struct candidates *candidates)
{
    array_each (candidate, &candidates->list)
        binary_destroy(candidate->spare);
    free(candidates->list.items);
    map_deinit(&candidates->of_file);
}

struct binary *try_binary(const char *path, string_array *tried)
{
    struct binary *binary;
    struct error *error = binary_open(path, &binary);
    if (error)
        array_push(tried, string_copy(error->message));
    error_destroy(error);
    return binary;
}

static struct candidate_file *candidate_for(struct candidates *candidates, const struct stat *file)
{
    uint32_t *id = map_slot(&candidates->of_file, hash_add(hash_word(file->st_dev), file->st_ino));
    if (*id == NO_ID) {
        *id = (uint32_t)candidates->list.count;
        array_push(&candidates->list, (struct candidate_file){0});
    }
    return &candidates->list.items[*id];
}

struct binary *candidates_take(struct candidates *candidates, const char *path, string_array *tried)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return try_binary(path, tried); /* which says why */
    struct candidate_file *candidate = candidate_for(candidates, &file);
    if (candidate->uses >= MAX_MODULES_PER_FILE) {
        array_push(tried, string_format("%s: already stands for %d modules, which is the limit",
                                        path, MAX_MODULES_PER_FILE));
        return NULL;
    }
    struct binary *binary = candidate->spare;
    candidate->spare = NULL;
    if (binary) {
        free(binary->path);
        binary->path = string_copy(path);
    } else {
        binary = try_binary(path, tried);
    }
    candidate->uses += binary != NULL;
    return binary;
}

void candidates_give_back(struct candidates *candidates, struct binary *binary)
{
    struct candidate_file *candidate = candidate_for(candidates, &binary->status);
    candidate->uses -= candidate->uses > 0;
    binary_destroy(candidate->spare);
    candidate->spare = binary;
}
