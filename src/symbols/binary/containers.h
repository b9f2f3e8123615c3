/*
 * The readers of ELF and PE files, and what they share. Headers and symbols only point into a file,
 * so a small one could present the same bytes thousands of times; the checks here refuse that.
 */
#pragma once

#include "symbols/binary/binary.h"

/* Each fills a zeroed binary. */
MUST_USE struct error *elf_read(int fd, struct binary *binary);
/* The image must outlive the binary. */
MUST_USE struct error *elf_read_memory(void *image, size_t size, struct binary *binary);
MUST_USE struct error *pe_read(int fd, struct binary *binary);

/* A file's sections, its segments or its names may add up to this many times its size. */
enum { MAX_OVERLAP = 16 };

struct overlap {
    uint64_t file_size, total;
};

/* Counts a section or segment, unless it lies outside the file, where nothing will read it. */
void overlap_add(struct overlap *overlap, uint64_t offset, uint64_t size);
/* `parts` is such as "sections". */
MUST_USE struct error *overlap_check(const struct overlap *overlap, const char *parts);
MUST_USE struct error *check_symbol_names(const struct binary *binary, uint64_t file_size);

/* Makes addresses searchable, once all sections and segments are listed. */
void index_code(struct binary *binary);
