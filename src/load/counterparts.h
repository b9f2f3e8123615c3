/*
 * Recognises the functions of one build in another: the program may have been renamed or built in
 * another folder, a library may have a new version, and lines may have moved.
 */
#pragma once

#include "model/profile.h"

/*
 * Gives the modules, functions, files and lines of `old` the names that they have in `new`, so that
 * merging joins them. Afterwards `old` is good only for merging. Where a module has two
 * builds, offsets in it mean nothing to each other, so its unnamed code becomes "[module]" in both.
 * False if nothing shows them to be two builds.
 */
bool adopt_counterparts(struct profile *old, struct profile *new);
