/*
 * The memory map of a profiled process, which turns run-time addresses into locations. If it does
 * not list the program, or there is none, low addresses are taken as the program's own: that is
 * where one that is not position-independent runs.
 */
#pragma once

#include "base/lines.h"
#include "formats/mapping.h"

/* Zero it and set `profile` to begin. */
struct memory_map {
    struct profile *profile;
    ARRAY(struct mapping) mappings; /* by start */
    bool lists_program;
    size_t lines_beyond_limits;                   /* left out for their variables */
    struct map known_returns, known_instructions; /* run-time address to location */
    u64_array addresses;                          /* scratch */
};

void memory_map_deinit(struct memory_map *map);

/*
 * Reads map text (map_line.h), adding its modules to the profile. Other lines are counted as
 * skipped. Call it before locating any address.
 */
void memory_map_read(struct memory_map *map, struct lines *lines);

/* Raises `skipped-lines` if memory_map_read() had to leave out any for their variables. */
void memory_map_warn_of_limits(const struct memory_map *map, const char *file,
                               struct warnings *warnings);

/* Cuts `text` at a map heading such as MAPPED_LIBRARIES:. False if there is none. */
bool memory_map_split(struct text text, struct text *records, struct lines *map_lines);

uint32_t memory_map_locate(struct memory_map *map, uint64_t address, enum address_role role);

/* The same, but remembered: most addresses of a profile occur many times. */
static inline uint32_t memory_map_locate_return(struct memory_map *map, uint64_t address)
{
    uint32_t location = map_get(&map->known_returns, address);
    if (location == NO_ID)
        location = *map_slot(&map->known_returns, address) =
            memory_map_locate(map, address, ROLE_RETURN);
    return location;
}

uint32_t memory_map_locate_instruction(struct memory_map *map, uint64_t address);

/* Reads hexadecimal return addresses into `stack`. False if anything else is in the text. */
bool memory_map_read_stack(struct memory_map *map, struct text addresses, id_array *stack);
