/*
 * Opens a binary's DWARF, wherever it is kept: in the file, in its debug file, or partly in a dwz
 * file. Only the sections that describe functions and lines are read. Compressed ones are inflated
 * once and shared by any number of libdw handles, each of which belongs to one thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/binary/binary.h"

enum dwarf_section {
    DEBUG_INFO,
    DEBUG_LINE,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_FRAME,
    DEBUG_SECTION_COUNT,
};

struct dwarf_sections {
    const struct binary *file;                  /* NULL if there is none */
    struct bytes contents[DEBUG_SECTION_COUNT]; /* empty if missing or damaged */
    /* If any was compressed, they all lie in this ELF file (image.h). */
    uint8_t *image;
    size_t image_size;
    bool is_read_in_place;                   /* libdw gets the real file instead */
    const char *faults[DEBUG_SECTION_COUNT]; /* why one that is there is empty */
};

/* Set `binary` and zero the rest to begin. */
struct dwarf_file {
    const struct binary *binary;
    bool for_unwinding; /* then .debug_frame is all that is read */
    struct dwarf_sections own, alternate;
    bool code_at_zero; /* else address 0 marks code that the linker discarded */
};

/* Loads several at once, on up to `jobs` threads. */
void dwarf_files_load(struct dwarf_file *files, size_t count, size_t jobs);
void dwarf_file_deinit(struct dwarf_file *file);

/* The bytes of all sections loaded. */
uint64_t dwarf_file_size(const struct dwarf_file *file);
/* Why a section could not be loaded; NULL if all could. */
const char *dwarf_file_fault(const struct dwarf_file *file);

/* Whether a range or line sequence that starts here describes code that is in the program. */
bool dwarf_is_live(const struct dwarf_file *file, uint64_t start);

/* Whether libdw sees a link to a dwz file. It would open that unchecked, even if it is a FIFO. */
bool dwarf_would_follow_link(Dwarf *dwarf);

struct dwarf_handle {
    Dwarf *dwarf; /* NULL if there is no readable DWARF */
    Dwarf *alternate;
    Elf *elf, *alternate_elf;
};

/* `file` must outlive the handle. A zeroed handle may be closed. */
void dwarf_handle_open(struct dwarf_handle *handle, const struct dwarf_file *file);
void dwarf_handle_close(struct dwarf_handle *handle);
