#include "record/heap/own_allocator.h"

#include <ctype.h>
#include <libelf.h>
#include <stdio.h>

#include "base/files.h"
#include "symbols/binary/open.h"

static struct text contents_of(const struct binary *program, const struct segment *segment)
{
    size_t size;
    const char *file = elf_rawfile(program->elf, &size);
    if (!file || segment->writable || segment->offset > size)
        return text_of("");
    return (struct text){file + segment->offset, MIN(segment->file_size, size - segment->offset)};
}

/* In two parts, or hotarc would be found to contain every allocator itself. */
static bool has_text(const struct binary *program, const char *start, const char *rest)
{
    AUTO_FREE char *whole = string_format("%s%s", start, rest);
    array_each (segment, &program->segments)
        if (text_find(contents_of(program, segment), whole))
            return true;
    return false;
}

static void find_variable(const struct binary *program, struct own_allocator *allocator)
{
    static const char plain[] = "MALLOC_CONF";
    snprintf(allocator->variable, sizeof allocator->variable, "%s", plain);
    array_each (segment, &program->segments) {
        struct text text = contents_of(program, segment);
        for (const char *at = text.data;
             (at = memmem(at, (size_t)(text_end(text) - at), plain, sizeof plain)); at++) {
            const char *start = at;
            while (start > text.data &&
                   (isupper((uint8_t)start[-1]) || is_digit(start[-1]) || start[-1] == '_'))
                start--;
            if (start < at && strlen(start) < sizeof allocator->variable)
                snprintf(allocator->variable, sizeof allocator->variable, "%s", start);
        }
    }
}

static const char *allocator_in(const struct binary *binary)
{
    if (has_text(binary, "<jemalloc", ">: "))
        return "jemalloc";
    if (has_text(binary, "TCMALLOC", "_RELEASE_RATE"))
        return "tcmalloc";
    return has_text(binary, "mimalloc", ": warning") ? "mimalloc" : NULL;
}

struct own_allocator own_allocator_of(const struct binary *program)
{
    struct own_allocator allocator = {0};
    if (!program || program->kind != BINARY_ELF || program->is_library)
        return allocator;
    array_each (section, &program->sections)
        if (strcmp(section->name, ".go.buildinfo") == 0 ||
            strcmp(section->name, ".note.go.buildid") == 0)
            return (struct own_allocator){"Go", .replaces_malloc = true};
    array_each (symbol, &program->symbols)
        allocator.replaces_malloc |=
            symbol->binding != BINDING_LOCAL && strcmp(symbol->name, "malloc") == 0;
    allocator.name = allocator_in(program);
    if (own_allocator_is(&allocator, "jemalloc") && has_text(program, "heap_v2", "/"))
        find_variable(program, &allocator);
    return allocator;
}

struct own_allocator own_allocator_at(const char *path)
{
    AUTO(binary_release) struct binary *program = NULL;
    if (is_regular_file(path))
        error_destroy(binary_open(path, &program));
    return own_allocator_of(program);
}

char *library_allocator_advice(const char *path)
{
    AUTO(binary_release) struct binary *library = NULL;
    if (is_regular_file(path))
        error_destroy(binary_open(path, &library));
    const char *name = library && library->kind == BINARY_ELF && library->is_library
                           ? allocator_in(library)
                           : NULL;
    return name ? string_format("%s has its own %s, whose allocations cannot be seen; configure or "
                                "build that library to use the system's malloc",
                                path, name)
                : NULL;
}

char *own_allocator_advice(const struct own_allocator *allocator, const char *program)
{
    if (own_allocator_is(allocator, "Go"))
        return string_format("%s is a Go program, whose heap only its runtime can see; write a "
                             "profile with runtime/pprof or serve net/http/pprof, and give hotarc "
                             "the file or the URL",
                             program);
    if (*allocator->variable)
        return string_format("%s has its own jemalloc, which wrote no dump; record that program "
                             "directly, and let it exit or lower --interval",
                             program);
    const char *remedy = "build it with the system's malloc, or link the allocator dynamically";
    if (own_allocator_is(allocator, "jemalloc"))
        remedy = "build that with --enable-prof (in Rust, the feature `profiling`), or build the "
                 "program with the system's malloc";
    else if (own_allocator_is(allocator, "tcmalloc"))
        remedy = "link it dynamically, or run the program with HEAPPROFILE=NAME and give hotarc "
                 "the files NAME.*.heap";
    return string_format("%s has its own %s linked in, whose allocations cannot be seen; %s",
                         program, allocator->name ? allocator->name : "malloc", remedy);
}
