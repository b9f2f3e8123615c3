#include "symbols/debug_files.h"

static void try_build_id(struct binary *binary, const char *directory)
{
    if (binary->debug || !binary->build_id)
        return;
    AUTO_FREE char *path = string_format("%s/.build-id/%.2s/%s.debug", directory, binary->build_id,
                                         binary->build_id + 2);
    error_destroy(binary_open(path, &binary->debug));
}

void debug_files_attach(struct binary *binary, const string_array *directories)
{
    if (binary->has_dwarf)
        return;
    array_each (directory, directories)
        try_build_id(binary, *directory);
    try_build_id(binary, "/usr/lib/debug");
}
