/* Shows labels as the outermost frames, so that a tree splits by thread or tenant. */
#pragma once

#include "model/profile.h"

/* A copy of a profile with stacks, under one `key=value` root per comma-separated key. */
NEVER_NULL struct profile *profile_with_label_roots(const struct profile *profile,
                                                    const char *keys);
