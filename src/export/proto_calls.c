#include "export/proto_calls.h"

#include "export/protobuf.h"
#include "model/canonical.h"
#include "model/translation.h"

static void put_doubles(struct buffer *out, uint32_t field, const double *values, size_t count)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        buffer_binary(out, bits, sizeof bits, false);
    }
}

bool write_proto_calls(const struct slice *slice, struct profile *written, struct buffer *out)
{
    const struct view *view = slice->view;
    bool drops_frames =
        view->options.no_inlines && slice->profile->frames.count > slice->profile->locations.count;
    if (slice->profile->evidence == EVIDENCE_STACKS || view->filtered || drops_frames)
        return false;
    AUTO(profile_release) struct profile *profile = profile_canonical(slice->profile);
    estimate_call_costs(profile);
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, written, profile);
    size_t width = profile->metrics.count;
    AUTO(buffer_deinit) struct buffer graph = {0};
    AUTO(buffer_deinit) struct buffer row = {0};

    put_number(&graph, CALLS_ESTIMATED, profile->estimated_stacks);
    for (size_t id = 0; id < profile->samples.rows.count; id++) {
        uint32_t location = translate_location(&ids, samples_stack(&profile->samples, id).items[0]);
        put_number(&row, COST_LOCATION, location + 1);
        put_doubles(&row, COST_VALUES, samples_values(&profile->samples, id), width);
        put_message(&graph, CALLS_SELF, &row);
    }
    for (size_t id = 0; id < profile->arcs.count; id++) {
        struct arc arc = translate_arc(&ids, profile->arcs.items[id]);
        put_number(&row, COST_LOCATION, arc.to + 1);
        put_doubles(&row, COST_VALUES, profile->arc_costs.items + id * width, width);
        put_number(&row, COST_CALLER, arc.from == NO_ID ? 0 : arc.from + 1);
        put_number(&row, COST_CALLS, arc.calls);
        put_number(&row, COST_IS_BASE, arc.is_base);
        put_message(&graph, CALLS_ARC, &row);
    }
    put_message(out, PROTO_CALLS, &graph);
    return true;
}
