#include "formats/proto/calls.h"

#include <math.h>

static bool take_doubles(struct message in, double *values, size_t count)
{
    if (!in.next || message_left(&in) != count * sizeof(uint64_t))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, in.next + i * sizeof bits, sizeof bits);
        bits = le64toh(bits);
        memcpy(&values[i], &bits, sizeof bits);
        /* No real cost is as large, and sums of these stay finite. */
        if (!(fabs(values[i]) <= 0x1p96))
            return false;
    }
    return true;
}

static struct error *read_cost(const struct proto_tables *tables, struct message in, bool is_arc)
{
    struct profile *profile = tables->profile;
    const char *what = is_arc ? "a call" : "a self cost";
    struct field fields[COST_IS_BASE + 1] = {0};
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);)
        if (field.number < COUNT_OF(fields))
            fields[field.number] = field;
    double values[MAX_METRICS];
    if (rest.failed || !take_doubles(fields[COST_VALUES].contents, values, profile->metrics.count))
        return proto_error(tables, in, what, "does not have one value for each sample type");

    uint64_t caller = fields[COST_CALLER].value;
    uint32_t to = id_table_get(&tables->location_ids, fields[COST_LOCATION].value);
    struct arc arc = {caller ? id_table_get(&tables->location_ids, caller) : NO_ID, to,
                      fields[COST_IS_BASE].value != 0, fields[COST_CALLS].value};
    if (to == NO_ID || (caller && arc.from == NO_ID))
        return proto_error(tables, in, what, "refers to a location that the file does not have");
    if (is_arc)
        profile_add_arc(profile, arc, values);
    else
        profile_add_sample(profile, (struct ids){&to, 1}, NO_LABELS, values);
    return budget_spend(0);
}

struct error *proto_read_calls(const struct proto_tables *tables, struct message in)
{
    tables->profile->evidence = EVIDENCE_COSTED_ARCS;
    tables->profile->estimated_stacks = false;
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);) {
        if (field.number == CALLS_ESTIMATED)
            tables->profile->estimated_stacks = field.value != 0;
        else if (field.number == CALLS_SELF || field.number == CALLS_ARC)
            TRY(read_cost(tables, field.contents, field.number == CALLS_ARC));
    }
    return rest.failed ? proto_error(tables, in, "the list of calls", "is malformed") : NULL;
}
