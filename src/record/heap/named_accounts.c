#include "record/heap/named_accounts.h"

#include "model/translation.h"

#define ACCOUNT_LABEL "[account]"

/* Of the programs that ran, the one that allocated most gives the profile its name. */
static void choose_main_module(struct profile *profile)
{
    AUTO_FREE double *weights = allocate_zeroed(profile->modules.count, sizeof *weights);
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        struct ids stack = samples_stack(&profile->samples, row);
        for (size_t i = 0; i < stack.count; i++) {
            uint32_t module = profile->locations.items[stack.items[i]].address.module;
            if (module != NO_ID && profile->modules.items[module].is_main) {
                weights[module] += samples_values(&profile->samples, row)[LEDGER_ALLOCATED + 1];
                break;
            }
        }
    }
    uint32_t busiest = profile_main_module(profile);
    for (uint32_t id = 0; busiest != NO_ID && id < profile->modules.count; id++)
        busiest = weights[id] > weights[busiest] ? id : busiest;
    for (uint32_t id = 0; id < profile->modules.count; id++)
        profile->modules.items[id].is_main = id == busiest;
}

static void add_accounts(const struct stack_accounts *accounts, struct profile *profile)
{
    const char *key = profile_string(profile, ACCOUNT_LABEL);
    for (uint32_t id = 0; id < accounts->keys.count; id++) {
        const struct account_key *account = &accounts->keys.items[id];
        double values[LEDGER_COLUMNS];
        heap_ledger_values(&accounts->ledger, id, values);
        if (values[LEDGER_ALLOCATED] == 0)
            continue;
        uint32_t label = profile_add_label(profile, (struct label){key, .number = id});
        profile_add_sample(profile, (struct ids){account->stack, account->depth},
                           profile_add_label_set(profile, &label, 1), values);
    }
}

struct error *named_accounts_init(struct named_accounts *named, struct heap_tracker *tracker,
                                  const struct session *session)
{
    *named = (struct named_accounts){tracker};
    struct profile *profile = tracker->profile;
    tracker->profile = NULL;
    profile_add_origin(profile, session->output, "pprof");
    profile->stored_size = tracker->accounts.size;
    array_each (module, &profile->modules)
        module->profile_directory = profile_string(profile, ".");
    heap_ledger_describe(&tracker->accounts.ledger, profile);
    add_accounts(&tracker->accounts, profile);
    choose_main_module(profile);

    profile->default_metric = LEDGER_PEAK; /* which is what the diagnosis should be about */
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(batches_add(&draft.batches, profile, session->warnings));
    TRY(finish_draft(session, &draft, &named->all));
    named->all->default_metric = LEDGER_INUSE + 1;
    const struct samples *samples = &named->all->samples;
    named->account_of_row = ids_create(samples->rows.count);
    for (size_t row = 0; row < samples->rows.count; row++)
        named->account_of_row[row] =
            (uint32_t)profile_find_label(named->all, samples->rows.items[row].labels, ACCOUNT_LABEL)
                ->number;
    return NULL;
}

void named_accounts_deinit(struct named_accounts *named)
{
    profile_destroy(named->all);
    free(named->account_of_row);
}

/* `table` has LEDGER_COLUMNS values for each account; NULL stands for those of the whole run. */
static struct profile *profile_of(const struct named_accounts *named, const double *table)
{
    const struct profile *all = named->all;
    struct profile *profile = profile_create();
    profile_copy_heading(profile, all);
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, profile, all);
    AUTO_FREE id_array stack = {0};
    for (size_t row = 0; row < all->samples.rows.count; row++) {
        size_t account = named->account_of_row[row];
        const double *values =
            table ? table + account * LEDGER_COLUMNS : samples_values(&all->samples, row);
        if (values[LEDGER_ALLOCATED] == 0)
            continue;
        translate_stack(&ids, samples_stack(&all->samples, row), &stack);
        uint32_t labels = named->tracker->accounts.keys.items[account].labels;
        profile_add_sample(profile, IDS_OF(&stack), translate_labels(&ids, labels), values);
    }
    return profile;
}

struct profile *named_accounts_profile(const struct named_accounts *named)
{
    return profile_of(named, NULL);
}

struct error *named_accounts_add_series(const struct named_accounts *named, struct session *session)
{
    static const uint32_t without_peak[] = {0, 1, 2, 3};
    const struct heap_tracker *tracker = named->tracker;
    if (tracker->dumps.list.count < 2)
        return NULL;
    AUTO_FREE double *table =
        allocate_zeroed(tracker->accounts.keys.count * LEDGER_COLUMNS, sizeof *table);
    array_each (moment, &tracker->dumps.list) {
        array_each (change, &moment->changes) {
            double *values = table + (size_t)change->account * LEDGER_COLUMNS;
            values[LEDGER_INUSE] += change->live.objects;
            values[LEDGER_INUSE + 1] += change->live.bytes;
            values[LEDGER_ALLOCATED] += change->allocated.objects;
            values[LEDGER_ALLOCATED + 1] += change->allocated.bytes;
        }
        AUTO(profile_release) struct profile *dump = profile_of(named, table);
        profile_select_metrics(dump, (struct ids){without_peak, COUNT_OF(without_peak)});
        heap_history_deinit(&dump->heap);
        dump->start_time += (int64_t)moment->time;
        dump->duration = 0;
        TRY(series_add(&session->series, session->output, dump));
    }
    return NULL;
}
