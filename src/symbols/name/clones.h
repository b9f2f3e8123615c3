/* The copies and pieces of a function that compilers make, such as f.constprop.0 and f.cold. */
#pragma once

#include "base/text.h"

/* The name of the source function; all of `name` if it is not a clone's. */
struct text without_clone_suffixes(struct text name);
