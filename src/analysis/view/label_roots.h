/* --label-root: labels as the outermost frames of their samples. */
#pragma once

#include "model/profile.h"

/* `keys` is a list with commas. Its first becomes the root, as a frame named KEY=VALUE. */
void add_label_roots(struct profile *profile, const char *keys);
