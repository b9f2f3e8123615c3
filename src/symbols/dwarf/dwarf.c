/* Shares the work out: first sections to inflate, then binaries to scan, then compile units. */
#include "symbols/dwarf/dwarf.h"

#include "base/containers/sort.h"
#include "base/parallel.h"
#include "symbols/dwarf/unit.h"

typedef ARRAY(struct unit_task) task_array;

struct resolution {
    struct dwarf_query *queries;
    struct dwarf_file *files; /* by query */
    task_array *tasks_of_query;
    ARRAY(struct unit_task *) tasks;
    size_t worker_count;
    struct dwarf_reader *readers; /* queries x workers */
};

static struct dwarf_reader *reader_for(struct resolution *work, size_t query, size_t worker)
{
    return &work->readers[query * work->worker_count + worker];
}

static int by_value(const void *context, uint32_t a, uint32_t b)
{
    (void)context;
    return COMPARE(a, b);
}

/* Gives each address to the first unit that covers it. Not every compiler writes .debug_aranges. */
static void find_units(void *context, size_t id, size_t worker)
{
    struct resolution *work = context;
    struct dwarf_query *query = &work->queries[id];
    struct dwarf_reader *reader = reader_for(work, id, worker);
    Dwarf *dwarf = query->count ? dwarf_reader_open(reader) : NULL;
    const u64_array addresses = {(uint64_t *)query->addresses, query->count};
    AUTO_FREE bool *claimed = allocate_zeroed(query->count, sizeof *claimed);
    size_t left = query->count;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; left;) {
        int status = dwarf ? dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) : -1;
        if (work->files[id].own.file && (status < 0 || (!status && !die.addr)))
            query->result.fault = "its DWARF is damaged, or of an unknown version";
        if (status)
            break;
        if (!die.addr)
            continue;
        struct unit_task task = {.query = id, .offset = dwarf_dieoffset(&die)};
        for (struct coverage at = {reader, &addresses, &die}; coverage_next(&at);) {
            if (!claimed[at.position])
                array_push(&task.positions, (uint32_t)at.position);
            claimed[at.position] = true;
        }
        if (!task.positions.count)
            continue;
        left -= task.positions.count;
        sort_ids(task.positions.items, task.positions.count, by_value, NULL);
        array_each (position, &task.positions)
            array_push(&task.addresses, query->addresses[*position]);
        array_push(&work->tasks_of_query[id], task);
    }
}

static void resolve_unit(void *context, size_t id, size_t worker)
{
    struct resolution *work = context;
    struct unit_task *task = work->tasks.items[id];
    dwarf_resolve_unit(reader_for(work, task->query, worker), task);
}

static void collect_task(struct unit_task *task, struct source_frames *result)
{
    uint32_t first = (uint32_t)result->frames.count;
    array_each (frame, &task->frames)
        array_push(&result->frames, *frame);
    for (size_t i = 0; i < task->frame_counts.count; i++) {
        uint32_t count = task->frame_counts.items[i];
        result->of_address[task->positions.items[i]] = (struct source_range){first, count};
        first += count;
    }
    if (!result->fault)
        result->fault = task->fault;
    free(task->frames.items);
    free(task->frame_counts.items);
    free(task->addresses.items);
    free(task->positions.items);
}

static void collect_query(struct resolution *work, size_t id)
{
    struct source_frames *result = &work->queries[id].result;
    result->of_address = allocate_zeroed(work->queries[id].count, sizeof *result->of_address);
    const char *root_cause = dwarf_file_fault(&work->files[id]);
    if (root_cause)
        result->fault = root_cause;
    struct effort total = {.limit = reader_for(work, id, 0)->effort.limit};
    for (size_t worker = 0; worker < work->worker_count; worker++) {
        struct dwarf_reader *reader = reader_for(work, id, worker);
        effort_spend(&total, reader->effort.spent);
        dwarf_reader_close(reader);
        array_push(&result->pools, reader->strings);
    }
    dwarf_file_deinit(&work->files[id]);
    array_each (task, &work->tasks_of_query[id])
        collect_task(task, result);
    free(work->tasks_of_query[id].items);
    /* How far each thread got is chance, so none of it is used. */
    if (effort_exhausted(&total)) {
        memset(result->of_address, 0, work->queries[id].count * sizeof *result->of_address);
        result->fault = EFFORT_FAULT;
    }
}

void dwarf_resolve_all(struct dwarf_query *queries, size_t count, size_t jobs)
{
    /* Each thread has its own copy of libdw's tables, so more would cost more than they save. */
    enum { MAX_DWARF_THREADS = 8 };
    struct resolution work = {.queries = queries,
                              .files = allocate_zeroed(count, sizeof *work.files),
                              .tasks_of_query = allocate_zeroed(count, sizeof *work.tasks_of_query),
                              .worker_count = parallel_workers(jobs, MAX_DWARF_THREADS)};
    work.readers = allocate_zeroed(count * work.worker_count, sizeof *work.readers);
    for (size_t id = 0; id < count; id++) {
        work.files[id].binary = queries[id].binary;
        queries[id].result = (struct source_frames){0};
    }
    dwarf_files_load(work.files, count, work.worker_count);
    for (size_t id = 0; id < count; id++) {
        struct effort effort = effort_for(dwarf_file_size(&work.files[id]), queries[id].count);
        for (size_t worker = 0; worker < work.worker_count; worker++)
            *reader_for(&work, id, worker) = (struct dwarf_reader){&work.files[id], effort};
    }
    parallel_for(work.worker_count, count, find_units, &work);
    for (size_t id = 0; id < count; id++)
        array_each (task, &work.tasks_of_query[id])
            array_push(&work.tasks, task);
    parallel_for(work.worker_count, work.tasks.count, resolve_unit, &work);
    for (size_t id = 0; id < count; id++)
        collect_query(&work, id);
    free(work.files);
    free(work.tasks_of_query);
    free(work.tasks.items);
    free(work.readers);
}

void dwarf_resolve(const struct binary *binary, const uint64_t *addresses, size_t count,
                   struct source_frames *result)
{
    struct dwarf_query query = {binary, addresses, count};
    dwarf_resolve_all(&query, 1, 1);
    *result = query.result;
}

void source_frames_deinit(struct source_frames *result)
{
    array_each (pool, &result->pools)
        string_pool_deinit(pool);
    free(result->pools.items);
    free(result->frames.items);
    free(result->of_address);
    *result = (struct source_frames){0};
}
