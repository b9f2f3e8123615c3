#include "compat/routines/static_calls.h"

#include "symbols/code/disassembler.h"

struct error *routines_add_static_calls(struct routine_graph *graph, struct routine_range range,
                                        const struct binary *binary)
{
    AUTO(disassembler_release) struct disassembler *decoder = NULL;
    TRY(disassembler_create(binary, &decoder));
    for (uint32_t id = range.first; id < range.first + range.count; id++) {
        disassembler_seek(decoder, graph->routines.items[id].start, graph->routines.items[id].end);
        for (struct instruction next; disassembler_next(decoder, &next);) {
            uint32_t callee =
                next.is_call && next.has_target ? routine_at(graph, range, next.target) : NO_ID;
            if (callee != NO_ID && graph->routines.items[callee].start == next.target)
                routines_add_call(graph, id, callee, 0);
        }
    }
    return NULL;
}
