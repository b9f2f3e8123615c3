/* Some sections as an ELF file in memory: how libdw is given data that it has not inflated itself.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/binary/binary.h"

struct image_section {
    const char *name;
    uint64_t offset, size; /* within the image */
};

/* Sections may start here. */
enum { IMAGE_HEADER_SIZE = 64 };

/* The bytes that image_finish() needs after the sections. */
size_t image_table_size(size_t section_count);
/* Writes the header, and the table at `table_offset`, which is a multiple of 8. */
void image_finish(uint8_t *image, uint64_t table_offset, const struct binary *like,
                  const struct image_section *sections, size_t count);
