/*
 * What the text formats of gperftools, jemalloc and Go share: "%" lines, a header line, records
 * that end in "@ ADDRESSES", and a memory map.
 */
#pragma once

#include "formats/format.h"
#include "formats/memory_map.h"

/* The input after its leading "%" lines. */
struct text stack_text_body(const struct input *input);
/* Passes on what the collector wrote in "%warn" lines. */
void stack_text_relay_warnings(const struct input *input);
/* The header line, trimmed; empty if there is none. */
struct text stack_text_header(const struct input *input);

/*
 * Reads the map at the end of the file, and leaves `records` on the header with the lines up to the
 * map still to come. Returns whether there was a map; a file without may be cut.
 */
bool stack_text_begin(const struct input *input, struct memory_map *map, struct lines *records);
/* Reads a map and warns of lines that are cut or make no sense. */
void stack_text_read_map(const struct input *input, struct memory_map *map, struct lines *lines);
/* Counts the current line as skipped or, if the file ends inside it, warns of that. */
void stack_text_reject(const struct input *input, struct lines *lines);

/*
 * Reads "@ ADDRESSES", the rest of the current line. Go follows it with a line for each frame but
 * its runtime's own, "# ADDRESS FUNCTION+OFFSET FILE:LINE"; if those come next, they are the stack.
 */
bool stack_text_read_stack(struct memory_map *map, struct text text, struct lines *lines,
                           id_array *stack);
/* Splits FILE:LINE into a frame's fields. */
void stack_text_place_frame(struct profile *profile, struct text place, struct frame *frame);
