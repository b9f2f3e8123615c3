/* How well histograms and arcs fit a binary, and the load offset that makes them fit. */
#include <elf.h>
#include <inttypes.h>

#include "symbols/code/call_sites.h"
#include "symbols/find/fit.h"

enum {
    NEAR_ENTRY = 32,         /* where a collector's own hook may report a callee */
    LONGEST_PROLOGUE = 1024, /* before the call to mcount */
    PAGE = 4096,
    MAX_BIAS_CHECKS = 1 << 24, /* of one record against one load offset */
};

struct span {
    uint64_t start, end, ticks;
};

/* Addresses are link-time if the binary is the right one and the bias is 0. */
struct trial {
    const struct binary *binary;
    struct function_table functions;
    bool is_from_loader; /* which knows the exact entry of each callee */
    u64_array callees, callers;
    ARRAY(struct span) bins, ranges;
    const struct histogram *whole; /* one that has the shape of glibc's, over the whole program */
    struct range_index code_ends;  /* where such a histogram may end */
    size_t bias_checks;
    uint64_t hook; /* mcount, as some function's prologue calls it; or 0 */
};

static void gather_histogram(struct trial *trial, const struct histogram *histogram)
{
    array_push(&trial->ranges, (struct span){histogram->low, histogram->high});
    array_each (bin, &histogram->bins) {
        uint64_t start = histogram_bin_start(histogram, bin->index);
        uint64_t end = histogram_bin_start(histogram, bin->index + 1);
        array_push(&trial->bins, (struct span){start, MAX(end, start + 1), bin->ticks});
    }
    uint64_t words = (histogram->high - histogram->low) / 4;
    if (words >= 64 && histogram->bin_count >= words && histogram->bin_count - words < 4)
        trial->whole = histogram;
}

static void gather(struct trial *trial, const struct module_evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    trial->is_from_loader = profile->traits & TRAIT_COUNTED_BY_LOADER;
    array_each (histogram, &profile->histograms)
        if (histogram->module == evidence->module)
            gather_histogram(trial, histogram);
    const struct histogram *whole = trial->whole;
    for (size_t i = 0; i < evidence->locations.count; i++) {
        struct address address = profile->locations.items[evidence->locations.items[i]].address;
        uint64_t place = address.offset;
        binary_link_address(trial->binary, address.space, address.offset, &place);
        place -= trial->binary->machine == EM_ARM ? place & 1 : 0;
        /* A shared library that was built with -pg reports its own functions as callees. */
        if (whole && (place < whole->low || place >= whole->high))
            continue;
        if (address.role == ROLE_CALLEE)
            array_push(&trial->callees, place);
        else if (address.role != ROLE_INSTRUCTION)
            array_push(&trial->callers, place);
    }
}

enum entry_kind { ENTRY_UNKNOWN, ENTRY_EXACT, ENTRY_MCOUNT, ENTRY_NEAR, ENTRY_FAR, ENTRY_KINDS };

static enum entry_kind classify_entry(const struct trial *trial, uint64_t address)
{
    const struct binary *binary = trial->binary;
    const struct extent *function = function_table_find(&trial->functions, address);
    if (!function)
        return binary_with_symbols(binary)->stripped && binary_code_section(binary, address)
                   ? ENTRY_UNKNOWN
                   : ENTRY_FAR;
    uint64_t offset = address - function->start;
    if (!offset)
        return ENTRY_EXACT;
    if (offset < LONGEST_PROLOGUE && follows_call(binary, address))
        return ENTRY_MCOUNT;
    uint64_t target;
    if (trial->hook && direct_call_before(binary, address, &target) && target == trial->hook)
        return ENTRY_MCOUNT; /* of a function that was inlined here */
    if (offset <= NEAR_ENTRY)
        return ENTRY_NEAR;
    return can_recognize_calls(binary) || offset >= LONGEST_PROLOGUE ? ENTRY_FAR : ENTRY_UNKNOWN;
}

static void find_hook(struct trial *trial)
{
    uint64_t target;
    array_each (callee, &trial->callees)
        if (!trial->hook && classify_entry(trial, *callee) == ENTRY_MCOUNT &&
            direct_call_before(trial->binary, *callee, &target))
            trial->hook = target;
}

static bool touches_code(const struct trial *trial, struct span span)
{
    return range_index_overlap(&trial->binary->code_by_address, span.start, span.end) != NO_ID;
}

static uint64_t image_start(const struct binary *binary)
{
    return binary->segments.count ? binary->segments.items[0].address : 0;
}

/* glibc's histogram runs to `etext`, rounded up to 4 bytes; others to where some code ends. */
static void list_code_ends(const struct binary *binary, struct range_index *ends)
{
    enum { ROUNDING = 4 };
    bool uses_glibc = binary_mentions(binary, "__monstartup");
    array_each (symbol, &binary->symbols) {
        if (strcmp(symbol->name + strspn(symbol->name, "_"), "etext") != 0)
            continue;
        range_index_add(ends, symbol->address, ROUNDING, 0);
        if (uses_glibc && strcmp(symbol->name, "etext") == 0)
            return;
    }
    array_each (section, &binary->sections)
        if (section->executable)
            range_index_add(ends, section->address + section->size, ROUNDING, 0);
    array_each (segment, &binary->segments)
        if (segment->executable)
            range_index_add(ends, segment->address + segment->memory_size, ROUNDING, 0);
}

static bool ends_code(const struct trial *trial, uint64_t high)
{
    return range_index_find(&trial->code_ends, high) != NO_ID;
}

static struct fit judge_entries(const struct trial *trial)
{
    size_t counts[ENTRY_KINDS] = {0};
    array_each (callee, &trial->callees)
        counts[classify_entry(trial, *callee)]++;
    size_t known = trial->callees.count - counts[ENTRY_UNKNOWN];
    /* Where callees are reported at exact places, merely near is as wrong as far. */
    bool is_exact = counts[ENTRY_MCOUNT] * 2 > known || trial->is_from_loader;
    size_t bad = counts[ENTRY_FAR] + (is_exact ? counts[ENTRY_NEAR] : 0);
    if (bad * 10 > known)
        return fit_wrong("%zu of %zu calls do not enter at the start of a function", bad, known);
    return (struct fit){known ? FIT_LIKELY : FIT_UNKNOWN};
}

static struct fit judge(const struct trial *trial)
{
    struct fit fit = judge_entries(trial);
    if (fit.verdict == FIT_WRONG)
        return fit;
    double inside = 0;
    double outside = 0;
    array_each (bin, &trial->bins)
        *(touches_code(trial, *bin) ? &inside : &outside) += (double)bin->ticks;
    if (outside > inside && fit.verdict == FIT_UNKNOWN)
        return fit_wrong("%.0f of %.0f samples are outside its code", outside, inside + outside);
    if (inside > 0)
        fit.verdict = FIT_LIKELY;

    const struct histogram *whole = trial->whole;
    if (!whole || trial->binary->kind != BINARY_ELF || trial->binary->is_library)
        return fit;
    if (ends_code(trial, whole->high))
        return (struct fit){FIT_CERTAIN};
    /* A round end was chosen by whoever set the profiler up, and says nothing. */
    if (whole->low == image_start(trial->binary) && whole->high % 256)
        return fit_wrong("the profiled code ended at 0x%" PRIx64 " and its code does not",
                         whole->high);
    return fit;
}

static bool gave_up(const struct trial *trial)
{
    return trial->bias_checks > MAX_BIAS_CHECKS;
}

/* Every record must fit: with so many offsets to choose from, most would not be enough. */
static bool fits_with_bias(struct trial *trial, uint64_t bias)
{
    if (gave_up(trial))
        return false;
    array_each (callee, &trial->callees) {
        trial->bias_checks++;
        if (classify_entry(trial, *callee - bias) == ENTRY_FAR)
            return false;
    }
    array_each (bin, &trial->bins) {
        trial->bias_checks++;
        size_t next = function_table_seek(&trial->functions, bin->start - bias);
        if (next == trial->functions.extents.count ||
            trial->functions.extents.items[next].start >= bin->end - bias)
            return false;
    }
    array_each (caller, &trial->callers) {
        trial->bias_checks++;
        if (!touches_code(trial, (struct span){*caller - bias - 1, *caller - bias + 16}))
            return false;
    }
    return true;
}

/* Counts the multiples of `step` that fit, up to two, and leaves the first in `bias`. */
static size_t search_biases(struct trial *trial, uint64_t step, uint64_t *bias)
{
    uint64_t anchor = trial->callees.count ? trial->callees.items[0] : trial->bins.items[0].start;
    size_t found = 0;
    array_each (section, &trial->binary->sections) {
        for (uint64_t offset = (anchor - section->address) % step;
             section->executable && offset < section->size && found < 2; offset += step) {
            if (gave_up(trial))
                return 0;
            uint64_t candidate = anchor - (section->address + offset);
            if (candidate && fits_with_bias(trial, candidate) && !found++)
                *bias = candidate;
        }
    }
    return found;
}

/* A histogram over all of the code gives the offset away. Otherwise exactly one must fit. */
static uint64_t find_bias(struct trial *trial)
{
    const struct binary *binary = trial->binary;
    uint64_t code_size = 0;
    array_each (section, &binary->sections)
        code_size += section->executable ? section->size : 0;
    struct span range = trial->ranges.count == 1 ? trial->ranges.items[0] : (struct span){0};
    array_each (section, &binary->sections) {
        if (!section->executable || range.end - range.start <= code_size / 2)
            continue;
        uint64_t biases[] = {range.start - image_start(binary), range.start - section->address};
        for (size_t i = 0; i < COUNT_OF(biases); i++)
            if (ends_code(trial, range.end - biases[i]) && fits_with_bias(trial, biases[i]))
                return biases[i];
    }
    /* Such a histogram from another program can be made to fit somewhere by chance. */
    if (trial->whole && trial->whole->scale)
        return 0;
    /* Loaders move whole pages. To believe in a finer offset takes more than a record or two. */
    size_t records = trial->callees.count + trial->bins.count;
    uint64_t finest_step = records >= 4 ? 16 : PAGE;
    uint64_t bias = 0;
    for (uint64_t step = PAGE; records && step >= finest_step; step /= 16) {
        size_t found = search_biases(trial, step, &bias);
        if (found)
            return found == 1 ? bias : 0;
    }
    return 0;
}

/* Addresses that are mostly inside the code already belong to another build, not another base. */
static bool is_displaced(const struct trial *trial)
{
    size_t inside = 0;
    array_each (callee, &trial->callees)
        inside += binary_code_section(trial->binary, *callee) != NULL;
    array_each (bin, &trial->bins)
        inside += touches_code(trial, *bin);
    return inside * 2 < trial->callees.count + trial->bins.count;
}

struct fit assess_counters(const struct module_evidence *evidence, const struct binary *binary)
{
    struct trial trial = {.binary = binary};
    function_table_init(&trial.functions, binary);
    list_code_ends(binary, &trial.code_ends);
    range_index_finish(&trial.code_ends);
    gather(&trial, evidence);
    find_hook(&trial);
    struct fit fit = judge(&trial);
    uint64_t bias = fit.verdict == FIT_WRONG && is_displaced(&trial) ? find_bias(&trial) : 0;
    if (bias)
        fit = (struct fit){FIT_LIKELY, bias};
    else if (gave_up(&trial))
        fit = fit_wrong("%s, and the search for a load offset reached its limit", fit.reason);
    range_index_deinit(&trial.code_ends);
    function_table_deinit(&trial.functions);
    free(trial.callees.items);
    free(trial.callers.items);
    free(trial.bins.items);
    free(trial.ranges.items);
    return fit;
}
