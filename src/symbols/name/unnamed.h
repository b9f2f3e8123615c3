/* Made-up names for code that nothing names. They are marked `is_unknown`. */
#pragma once

#include "model/profile.h"

/* The function "module+0xoffset". `module` is a string of the profile. */
uint32_t add_unknown_function(struct profile *profile, const char *module, uint64_t offset);

/* Names every location that still has no frame. Unmapped ones share one name per region. */
void name_the_rest(struct profile *profile);
