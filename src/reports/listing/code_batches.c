#include "reports/listing/code_batches.h"

enum { BATCH_BYTES = 512 << 10 };

struct error *disassemble_batch(struct code_costs *code, struct ids *rest, struct ids *batch)
{
    *batch = (struct ids){rest->items, 0};
    for (uint64_t size = 0; size < BATCH_BYTES && batch->count < rest->count; batch->count++) {
        const struct code_body *body = &code->list.items[batch->items[batch->count]];
        size += MIN(body->end - body->start, BATCH_BYTES);
    }
    *rest = (struct ids){rest->items + batch->count, rest->count - batch->count};
    return code_costs_disassemble(code, *batch);
}
