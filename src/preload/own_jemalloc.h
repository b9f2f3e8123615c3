#pragma once

#include <stdatomic.h>

#include "preload/system.h"

/* Whether a jemalloc in this program was told to. The pages that it maps are then in its profile.
 */
extern HIDDEN atomic_bool jemalloc_profiles_itself;
