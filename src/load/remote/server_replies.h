/* Parses the symbol and cmdline pages of a pprof server. */
#pragma once

#include "base/buffer.h"

/* The N of "num_symbols: N". False if the reply does not start so. */
bool reply_symbol_count(struct text reply, uint64_t *count);

/* The program's path, for the caller to free; NULL if the reply names none. */
char *reply_program(struct text reply);

/*
 * Appends each "0xADDRESS NAME" line, demangled, as a line of the table of a symbolized file
 * (formats/gperftools/symbolized.c). Other lines are dropped.
 */
void reply_symbols(struct text reply, struct buffer *table);

/* Appends text from a server, or an address, as a short and harmless part of a file's name. */
void append_name_part(struct buffer *name, struct text part);
