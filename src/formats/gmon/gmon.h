/* What the formats of the gmon family share: a histogram and call counts for one program. */
#pragma once

#include "formats/format.h"

enum gmon_layout {
    GMON_TAGGED,
    GMON_OLD_BSD, /* becomes 4.4BSD if the rate is not the 100 Hz that it implies */
    GMON_BSD44,
    GMON_OLD_SOLARIS, /* old BSD with a whole word for its size */
};

enum { GMON_TAG_HISTOGRAM, GMON_TAG_ARC, GMON_TAG_BLOCKS };
enum { BSD44_VERSION = 0x51879, BSD_IMPLIED_RATE = 100, GMON_DIMENSION_LENGTH = 15 };

static inline size_t bsd_header_size(enum gmon_layout layout, size_t word_size)
{
    return 2 * word_size + (layout == GMON_BSD44 ? 24 : layout == GMON_OLD_SOLARIS ? word_size : 4);
}

/* The histogram's `scale` if it has the size that glibc would give it; else 0. */
uint32_t glibc_scale(const struct histogram *histogram, size_t word_size);

struct gmon_census {
    uint32_t version;
    size_t records[GMON_TAG_BLOCKS + 1]; /* by tag */
};

/* Counts the records of a file that has been read into `profile` without error. */
struct gmon_census gmon_count_records(const struct input *input, const struct profile *profile);

/* Marks the profile as holding call counts. */
void counted_profile_begin(struct profile *profile, struct encoding encoding);
/* The same, and returns the module of its unnamed program. */
uint32_t gmon_begin(struct profile *profile, struct encoding encoding);
/* The same for LD_PROFILE, glibc's or Solaris's: the module of libz.so.1.profile is libz.so.1. */
uint32_t library_profile_begin(const struct input *input, struct profile *profile,
                               struct encoding encoding);
/* Adds the metrics that the histograms can give: `samples`, and `cpu` if their rate is known. */
void gmon_finish(const struct input *input, struct profile *profile);

/* glibc's header: the range, the number of bins, the rate and the dimension. */
struct histogram gmon_take_histogram_header(struct cursor *in);
/* Reads the bins that `header` announces, and adds the histogram to the profile. */
MUST_USE struct error *gmon_read_bins(struct cursor *in, struct histogram header,
                                      struct profile *profile);

static inline uint32_t gmon_location(struct profile *profile, uint32_t module, uint64_t address,
                                     enum address_role role)
{
    return profile_add_location(profile,
                                (struct address){address, module, ADDRESS_LINK_TIME, role});
}
