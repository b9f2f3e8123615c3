/* Which symbols and source lines GNU gprof makes routines of. */
#pragma once

#include "compat/routines/routines.h"
#include "symbols/binary/function_table.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/dwarf/line_table.h"

/* Whose source positions the reports will show. DWARF is read only if there are any. */
enum positions_wanted { POSITIONS_NONE, POSITIONS_OF_STATICS, POSITIONS_ALL };

struct gprof_symbol_options {
    bool no_statics;     /* -a */
    bool only_functions; /* -D */
    bool by_line;        /* -l */
    struct text listed;  /* -S: the text of a symbol list to use instead; `data` NULL if none */
    enum positions_wanted positions;
};

/* Owns the strings that the routines borrow, other than the binary's. A zeroed one is empty. */
struct gprof_symbols {
    struct routine_range range;
    string_array files; /* those that have routines, in the order of the symbol table */
    struct function_table functions; /* only for the names of linker stubs */
    struct line_table lines;
    struct source_frames frames;
    struct arena names;
};

/* Fills an empty graph. The profile's histograms tell which linker stubs deserve a routine. */
MUST_USE struct error *gprof_symbols_add(struct gprof_symbols *symbols, struct routine_graph *graph,
                                         const struct profile *profile,
                                         const struct binary *program,
                                         const struct gprof_symbol_options *options);
void gprof_symbols_deinit(struct gprof_symbols *symbols);
