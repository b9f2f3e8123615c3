/* For the members of the gmon family that can say which module they cover. */
#pragma once

#include "formats/gmon.h"

/* As gmon_begin(), but adds no module. */
void counted_profile_begin(struct profile *profile, struct encoding encoding);

/* For LD_PROFILE files, glibc's and Solaris's: the module of libz.so.1.profile is libz.so.1. */
uint32_t library_profile_begin(const struct input *input, struct profile *profile,
                               struct encoding encoding);
