#include "analysis/graph/wait_sites.h"

#include "model/threads.h"
#include "model/user_code.h"

struct wait_frames find_wait_frames(const struct profile *profile, struct ids stack)
{
    const struct location *locations = profile->locations.items;
    struct wait_frames entry = {NO_ID, NO_ID};
    uint32_t callee = NO_ID;
    for (size_t i = 0; i < stack.count; i++) {
        const struct location *location = &locations[stack.items[i]];
        if (location->address.module == NO_ID) /* a mark */
            continue;
        for (uint32_t level = 0; level < location->frame_count; level++) {
            uint32_t frame = location->first_frame + level;
            struct wait_frames site = {frame, callee == NO_ID ? frame : callee};
            if (is_user_code(profile, frame))
                return site;
            if (entry.caller == NO_ID &&
                location->address.module != locations[stack.items[0]].address.module)
                entry = site;
            callee = frame;
        }
    }
    uint32_t leaf = locations[stack.items[0]].first_frame;
    return entry.caller == NO_ID ? (struct wait_frames){leaf, leaf} : entry;
}

/* Such calls wait for work. A lock or a join is held up by something. */
static bool waits_for_work(const char *name)
{
    static const char *const parts[] = {
        "cond_",   "condition_variable", "Condvar", "sem_", "park", "::recv", "epoll_",
        "sigwait", "sigtimedwait"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

static bool is_first_thread(const struct profile *profile, uint32_t set)
{
    const struct label *pid = profile_find_label(profile, set, PROCESS_ID_LABEL);
    const struct label *tid = profile_find_label(profile, set, THREAD_ID_LABEL);
    return !pid || !tid || pid->text == tid->text;
}

static int by_interest(const void *left, const void *right)
{
    const struct wait_site *a = left, *b = right;
    int order = COMPARE(a->is_idle, b->is_idle);
    order = order ? order : COMPARE(b->longest, a->longest);
    return order ? order : COMPARE(map_pair(a->function, a->call), map_pair(b->function, b->call));
}

/* One thread's time at one site. */
struct stay {
    struct wait_site site;
    uint32_t thread;
    double wait;
    bool is_whole_life;
};

typedef ARRAY(struct stay) stay_array;

static uint32_t number_of(struct map *numbers, uint64_t key)
{
    uint32_t *number = map_slot(numbers, key);
    return *number = *number == NO_ID ? (uint32_t)numbers->count - 1 : *number;
}

static void list_stays(const struct profile *profile, struct map *site_numbers, stay_array *stays)
{
    const double nearly_all = 0.95;
    uint32_t cpu = profile_find_metric(profile, "cpu"), wait = profile_find_metric(profile, "wait");
    AUTO_FREE double *lives = allocate_zeroed(sequences_count(&profile->label_sets), sizeof *lives);
    AUTO(map_deinit) struct map stay_numbers = {0};
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        const double *values = samples_values(&profile->samples, row);
        uint32_t thread = profile->samples.rows.items[row].labels;
        lives[thread] += values[cpu] + values[wait];
        if (values[wait] <= 0)
            continue;
        struct wait_frames frames =
            find_wait_frames(profile, samples_stack(&profile->samples, row));
        struct wait_site site = {frame_function(profile, frames.caller, false),
                                 frame_function(profile, frames.call, false)};
        uint32_t id = number_of(
            &stay_numbers,
            map_pair(number_of(site_numbers, map_pair(site.function, site.call)), thread));
        while (id >= stays->count)
            array_push(stays, (struct stay){site, thread});
        stays->items[id].wait += values[wait];
    }
    array_each (stay, stays)
        stay->is_whole_life = stay->wait >= nearly_all * lives[stay->thread];
}

void find_wait_sites(const struct profile *profile, wait_site_array *sites)
{
    enum { SMALLEST_POOL = 3 };
    AUTO(map_deinit) struct map site_numbers = {0};
    AUTO_FREE stay_array stays = {0};
    list_stays(profile, &site_numbers, &stays);
    /* Each site has a second entry, for the threads that never left it. */
    array_resize(sites, 2 * site_numbers.count);
    memset(sites->items, 0, sites->count * sizeof *sites->items);
    array_each (stay, &stays) {
        bool may_be_idle = stay->is_whole_life && !is_first_thread(profile, stay->thread);
        size_t number = map_get(&site_numbers, map_pair(stay->site.function, stay->site.call));
        struct wait_site *site = &sites->items[2 * number + may_be_idle];
        *site = (struct wait_site){
            stay->site.function,    stay->site.call,   MAX(site->longest, stay->wait),
            site->sum + stay->wait, site->threads + 1, may_be_idle};
    }
    size_t kept = 0;
    array_each (site, sites) {
        site->is_idle &=
            site->threads && (site->threads >= SMALLEST_POOL * profile->origin_count ||
                              waits_for_work(profile->functions.items[site->call].name));
        if (site->threads)
            sites->items[kept++] = *site;
    }
    sites->count = kept;
    qsort(sites->items, sites->count, sizeof *sites->items, by_interest);
}
