#include "load/dump_names.h"

#include "base/buffer.h"
#include "base/containers/sort.h"

static bool drop_suffix(struct text *text, const char *suffix)
{
    bool found = text_ends_with(*text, suffix);
    text->length -= found ? strlen(suffix) : 0;
    return found;
}

static bool drop_digits(struct text *text)
{
    size_t length = text->length;
    while (text->length && is_digit(text->data[text->length - 1]))
        text->length--;
    return text->length < length;
}

/* Drops ".heap", and what jemalloc puts before it to say why it dumped: ".i7", ".m2", ".f". */
static bool drop_heap_ending(struct text *name, bool *is_jemalloc)
{
    if (!drop_suffix(name, ".gz"))
        drop_suffix(name, ".zst");
    *is_jemalloc = false;
    if (!drop_suffix(name, ".heap"))
        return false;
    struct text rest = *name;
    drop_digits(&rest);
    *is_jemalloc = drop_suffix(&rest, ".i") || drop_suffix(&rest, ".m") ||
                   drop_suffix(&rest, ".u") || drop_suffix(&rest, ".f");
    if (*is_jemalloc)
        *name = rest;
    return true;
}

struct text dump_process(const char *path)
{
    struct text name = text_of(path);
    bool is_jemalloc;
    bool found = drop_heap_ending(&name, &is_jemalloc)
                     ? drop_digits(&name) && drop_suffix(&name, ".")
                     : drop_suffix(&name, ".pb") && drop_digits(&name) &&
                           text_ends_with(name, DUMP_FOLDER_SUFFIX "/");
    return found ? name : text_of("");
}

/* Names of one family are the same but for their numbers. */
static uint32_t family_of(struct string_pool *families, const char *path)
{
    struct text name = text_of(path);
    bool is_jemalloc;
    drop_heap_ending(&name, &is_jemalloc);
    AUTO(buffer_deinit) struct buffer letters = {0};
    for (size_t i = 0; i < name.length; i++)
        if (!is_digit(name.data[i]))
            buffer_putc(&letters, name.data[i]);
    return string_pool_id(families, text_of(buffer_string(&letters)));
}

struct dump_name {
    const char *path;
    uint32_t family;
};

static int by_sequence(const void *context, uint32_t a, uint32_t b)
{
    const struct dump_name *names = context;
    int order = COMPARE(names[a].family, names[b].family);
    return order ? order : strverscmp(names[a].path, names[b].path);
}

void sort_dump_names(string_array *paths)
{
    AUTO(string_pool_deinit) struct string_pool families = {0};
    AUTO_FREE struct dump_name *names = allocate(paths->count, sizeof *names);
    for (size_t i = 0; i < paths->count; i++)
        names[i] = (struct dump_name){paths->items[i], family_of(&families, paths->items[i])};
    AUTO_FREE uint32_t *order = ids_in_order(paths->count);
    sort_ids(order, paths->count, by_sequence, names);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = names[order[i]].path;
}

/* 7 for out.dumps/07.pb.gz; 0 for any other kind of name. */
static uint64_t recorded_number(const char *path)
{
    struct text name = text_of(path);
    struct text folder = dump_process(path);
    uint64_t number;
    name = text_after(name, folder.length);
    return text_ends_with(folder, DUMP_FOLDER_SUFFIX "/") && name.length == strlen("01.pb.gz") &&
                   text_take_u64(&name, &number)
               ? number
               : 0;
}

void keep_recorded_series(string_array *paths, struct warnings *warnings)
{
    size_t members = 0;
    array_each (path, paths) {
        if (recorded_number(*path) == MOST_DUMPS + 1) /* so it is someone else's numbering */
            return;
        members += recorded_number(*path) - 1 < MOST_DUMPS;
    }
    if (members < 2)
        return;
    size_t kept = 0;
    array_each (path, paths) {
        if (recorded_number(*path) - 1 < MOST_DUMPS) {
            paths->items[kept++] = *path;
            continue;
        }
        warnings_note(warnings, "%s is not of the recorded series, and is left out", *path);
        free((char *)*path);
    }
    paths->count = kept;
}

void note_added_dumps(const struct profile *profile, struct warnings *warnings)
{
    if (profile->kind != PROFILE_HEAP)
        return;
    AUTO(string_pool_deinit) struct string_pool processes = {0};
    AUTO_FREE string_array first_dumps = {0};
    array_each (origin, &profile->origins) {
        struct text process = dump_process(origin->name);
        if (!process.length)
            continue;
        uint32_t id = string_pool_id(&processes, process);
        if (id >= first_dumps.count) {
            array_push(&first_dumps, origin->name);
        } else if (first_dumps.items[id] != origin->name) {
            warnings_note(warnings,
                          "adding up dumps of one process (%s, %s), so memory that is in several "
                          "counts several times; `hotarc trend` shows what grows between them",
                          first_dumps.items[id], origin->name);
            return;
        }
    }
}

void note_mixed_dumps(const string_array *paths, struct warnings *warnings)
{
    const char *first = NULL;
    array_each (path, paths) {
        struct text name = text_of(*path);
        bool is_jemalloc;
        if (!drop_heap_ending(&name, &is_jemalloc) || !is_jemalloc)
            continue;
        first = first ? first : *path;
        if (!text_equal(dump_process(first), dump_process(*path))) {
            warnings_note(warnings,
                          "%s and %s come from different processes; a trend makes sense only for "
                          "the dumps of one",
                          first, *path);
            return;
        }
    }
}
