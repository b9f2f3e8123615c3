/* Removes the frames that belong to the allocator or profiler rather than to the program. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* For a named profile. Also applies its own drop and keep patterns, which can be faulty. */
MUST_USE struct error *drop_collector_frames(struct profile *profile);
