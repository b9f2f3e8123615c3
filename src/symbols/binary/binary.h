/*
 * A program, library or debug file on disk: its layout, its code and its raw symbol table. Files
 * are only ever parsed, never loaded or run. A binary belongs to one thread at a time.
 */
#pragma once

#include <sys/stat.h>

#include "base/containers/arena.h"
#include "model/profile.h"
#include "symbols/binary/range_index.h"

struct segment {
    uint64_t address, offset, file_size, memory_size;
    bool executable, writable;
};

struct section {
    const char *name;
    uint64_t address, size;
    const uint8_t *code; /* the contents of an executable section, if the file has them */
    bool executable;
};

enum symbol_binding { BINDING_LOCAL, BINDING_WEAK, BINDING_GLOBAL };
enum symbol_type { SYMBOL_FUNCTION, SYMBOL_UNTYPED, SYMBOL_INDIRECT, SYMBOL_DATA };

/* A defined symbol, as the file has it. Thumb's address bit is already cleared. */
struct symbol {
    const char *name;
    const char *file; /* of a local symbol, if the table says */
    uint64_t address;
    uint64_t size;   /* 0 if unknown */
    uint8_t binding; /* enum symbol_binding */
    uint8_t type;    /* enum symbol_type */
    bool in_code;    /* its section is executable */
    bool hidden;     /* not of default visibility */
    bool thumb;
    bool had_underscore; /* 32-bit Windows puts _ before C names; it is already dropped */
};

typedef ARRAY(struct symbol) symbol_array;

/* A range of code. */
struct extent {
    uint64_t start, end;
    const struct symbol *symbol; /* the best of its aliases; NULL if only its range is known */
};

typedef ARRAY(struct extent) extent_array;

enum binary_kind { BINARY_ELF, BINARY_WINDOWS };

struct binary {
    enum binary_kind kind;
    char *path;
    struct stat status; /* when it was opened */
    char *build_id;     /* lower-case hexadecimal, or NULL */
    const char *soname;
    uint16_t machine; /* ELF's EM_ value, also for other containers */
    struct encoding encoding;
    bool relocatable; /* a PIE or a library */
    bool is_library;
    ARRAY(struct segment) segments;
    ARRAY(struct section) sections;     /* those loaded at run time */
    struct range_index code_by_address; /* the executable sections */
    struct range_index code_by_offset;  /* the executable segments */

    /* In table order. From .dynsym if the file has no .symtab, which `stripped` then says. */
    symbol_array symbols;
    size_t symbol_entries; /* in the tables read, with those that `symbols` leaves out */
    string_array imports;  /* the names of its undefined symbols */
    bool stripped;
    bool has_dwarf;
    /* The separate file with its symbols and DWARF, once debug_files.h has found one. Owned. */
    struct binary *debug;
    struct binary *alternate; /* the dwz file that its DWARF refers to. Owned. */
    bool lacks_alternate;     /* it refers to one that was not found */
    const char *dwarf_fault;  /* why naming could not use all of its DWARF; or NULL */
    bool is_debug_only;       /* it describes code but holds none */
    bool is_embedded;         /* MiniDebugInfo: only the symbols that .dynsym lacks */

    struct Elf *elf;    /* NULL for other containers */
    void *owned_data;   /* freed with the binary */
    struct arena names; /* for names that are not in the file as they stand */
};

void binary_destroy(struct binary *binary);
/* For AUTO(). */
void binary_release(struct binary **binary);

/*
 * An ELF file is mapped, so writing over it changes the code under the symbols read earlier. This
 * is an error if that has happened. Replacing the file by a new one does no harm.
 */
MUST_USE struct error *binary_check_unchanged(const struct binary *binary);

/* Converts an offset to a link-time address. False if no code of this file is there. */
bool binary_link_address(const struct binary *binary, enum address_space space, uint64_t offset,
                         uint64_t *address);
/* The executable section around an address, or NULL. */
const struct section *binary_code_section(const struct binary *binary, uint64_t address);
/* The bytes from an address to the end of its section; empty if the file has none. */
struct bytes binary_code(const struct binary *binary, uint64_t address);

/* The file that holds the best symbol table, or the DWARF (NULL if there is none). */
const struct binary *binary_with_symbols(const struct binary *binary);
const struct binary *binary_with_dwarf(const struct binary *binary);

/* Whether the program defines or imports a symbol, of any version. */
bool binary_mentions(const struct binary *binary, const char *name);
/* Whether a recorded build ID, which perf pads with zeros, is the binary's. False for NULL. */
bool binary_has_build_id(const struct binary *binary, const char *build_id);
/* By build ID, or by the code itself if neither has one. */
bool binary_same_code(const struct binary *a, const struct binary *b);
/* An ID from a profile must pass this before it becomes part of a path or URL. False for NULL. */
bool build_id_is_valid(const char *build_id);
/* Lower-case hexadecimal, for the caller to free; NULL if there are no bytes. */
char *build_id_format(struct bytes bytes);
