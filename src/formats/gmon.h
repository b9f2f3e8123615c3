/* What the formats of the gmon family share: a histogram and call counts for one program. */
#pragma once

#include "formats/format.h"

/* Marks the profile as holding call counts, and returns the module of its unnamed program. */
uint32_t gmon_begin(struct profile *profile, struct encoding encoding);
/* Adds the metrics that the histograms read can give: `samples`, and `cpu` if their rate is known.
 */
void gmon_finish(const struct input *input, struct profile *profile);

static inline uint32_t gmon_location(struct profile *profile, uint32_t module, uint64_t address,
                                     enum address_role role)
{
    return profile_add_location(profile,
                                (struct address){address, module, ADDRESS_LINK_TIME, role});
}
