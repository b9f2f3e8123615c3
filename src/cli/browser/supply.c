#include "cli/browser/supply.h"

#include <time.h>

#include "analysis/view/thread_frames.h"
#include "base/cancel.h"
#include "model/time_range.h"

/* In nanoseconds. Quicker work is simply waited for, since a sign of it would only flicker. */
enum { PATIENCE = 50 * 1000 * 1000, PAUSE = 200 * 1000 };

const struct pane_kind *pane_kind_of(enum pane_id id)
{
    static const struct pane_kind *const kinds[] = {
        &table_pane, &calls_pane,   &source_pane,        &code_pane, &flame_pane,    &threads_pane,
        &time_pane,  &metrics_pane, &granularities_pane, &help_pane, &warnings_pane,
    };
    return kinds[id];
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * (int64_t)1000000000 + time.tv_nsec;
}

/* The making of one pane. */
struct order {
    struct supply *supply;
    int64_t start;
    bool is_withdrawn;
    struct pane *pane;
    const struct pane *shown;
};

/* Until the job has ended, or `is_ready`, which may be NULL. */
static void await(struct order *order, const struct job *job, const atomic_bool *is_ready)
{
    struct supply *supply = order->supply;
    while (job->is_busy && !(is_ready && *is_ready)) {
        if (now() - order->start < PATIENCE)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE}, NULL);
        else if (supply->while_waiting(supply->context))
            cancel_requested = order->is_withdrawn = true;
    }
}

static void stop_background(struct order *order)
{
    cancel_requested = true;
    await(order, &order->supply->background, NULL);
    error_destroy(job_finish(&order->supply->background));
    cancel_requested = false;
}

static struct study_key key_of(const struct pane_place *place, const struct profile *profile)
{
    struct study_key key = {place->choices, place->by, place->pane == PANE_TIME};
    if (place->pane == PANE_THREADS ||
        (place->pane == PANE_TIME && names_threads(profile, place->threads_by)))
        key.by = place->threads_by;
    else if (place->pane == PANE_SOURCE || place->pane == PANE_CODE)
        key.by = BY_FUNCTION;
    else if (place->pane == PANE_CALLS)
        key.by = place->subject.row.granularity;
    return key;
}

static struct study *find_study(struct order *order, struct study_key key)
{
    struct supply *supply = order->supply;
    struct study **studies = supply->studies;
    size_t at = 0;
    while (at < KEPT_STUDIES - 1 && studies[at] && !study_is_for(studies[at], key))
        at++;
    if (studies[at] && !study_is_for(studies[at], key)) {
        at -= order->shown && studies[at] == order->shown->study;
        stop_background(order);
        study_destroy(studies[at]);
        studies[at] = NULL;
    }
    struct study *study =
        studies[at] ? studies[at]
                    : study_create(supply->workshop->request, supply->workshop->loaded, key);
    for (; at; at--)
        studies[at] = studies[at - 1];
    return studies[0] = study;
}

static void start_background(struct supply *supply, struct study *study, enum study_part wanted,
                             struct error *(*run)(void *study))
{
    error_destroy(job_finish(&supply->background));
    study->wanted = wanted;
    study->in_hand = PART_COUNT;
    supply->in_background = study;
    job_start(&supply->background, run, study);
}

static struct error *get_part(struct order *order, struct study *study, enum study_part part)
{
    struct supply *supply = order->supply;
    if (supply->in_background == study && study->in_hand == (int)part)
        await(order, &supply->background, &study->is_ready[part]);
    if (study->is_ready[part])
        return NULL;
    stop_background(order);
    if (order->is_withdrawn)
        return error_cancelled();
    start_background(supply, study, part, study_make_wanted);
    await(order, &supply->background, NULL);
    return job_finish(&supply->background);
}

static enum study_part part_for(const struct pane_place *place)
{
    enum study_part part = pane_kind_of(place->pane)->part;
    return part == PART_TREE && place->inverted ? PART_INVERTED_TREE : part;
}

static struct error *build(void *context)
{
    const struct order *order = context;
    TRY(order->pane->kind->build(order->pane, order->shown));
    return is_cancelled() ? error_cancelled() : NULL;
}

static struct error *fill_order(struct order *order, const struct pane_place *place,
                                struct area area)
{
    struct supply *supply = order->supply;
    const struct profile *profile = supply->workshop->loaded->profile;
    const struct pane_kind *kind = pane_kind_of(place->pane);
    if (place->pane == PANE_TIME || place->choices->time)
        TRY(profile_require_times(profile));
    if (place->pane == PANE_THREADS)
        TRY(require_threads(profile, place->threads_by));
    bool is_menu = place->pane >= TAB_COUNT;
    struct study *study = is_menu ? order->shown->study : find_study(order, key_of(place, profile));
    if (!is_menu)
        TRY(get_part(order, study, part_for(place)));
    order->pane = pane_create(kind, place, supply->workshop, study, area);
    job_start(&supply->foreground, build, order);
    await(order, &supply->foreground, NULL);
    return job_finish(&supply->foreground);
}

struct error *supply_pane(struct supply *supply, const struct pane_place *place,
                          const struct pane *shown, struct area area, struct pane **made)
{
    struct order order = {supply, now(), .shown = shown};
    struct error *error = fill_order(&order, place, area);
    if (is_cancelled())
        stop_background(&order);
    if (order.is_withdrawn && !error)
        error = error_cancelled();
    if (error) {
        pane_destroy(order.pane);
        return error;
    }
    *made = order.pane;
    if (!supply->background.is_busy)
        start_background(supply, order.pane->study, part_for(place), study_work_ahead);
    return NULL;
}

void supply_deinit(struct supply *supply)
{
    cancel_requested = true;
    error_destroy(job_finish(&supply->background));
    cancel_requested = false;
    for (size_t i = 0; i < KEPT_STUDIES && supply->studies[i]; i++)
        study_destroy(supply->studies[i]);
}
