/* What the names of heap dumps tell: their order, and which come from one process. */
#pragma once

#include "base/warnings.h"
#include "model/profile.h"

/* The folder in which `record --heap` leaves a series ends so. */
#define DUMP_FOLDER_SUFFIX ".dumps"
/* Its dumps are 01.pb.gz and so on, up to this. */
enum { MOST_DUMPS = 32 };

/*
 * Orders names that differ only in their numbers by those numbers. Other names, such as before.heap
 * and after.heap, stay in the order given.
 */
void sort_dump_names(string_array *paths);

/* The part of a dump's name that all dumps of its process share; empty if the name does not say. */
struct text dump_process(const char *path);

/* Of the files in a folder that `record --heap` wrote, frees those that are not of its series. */
void keep_recorded_series(string_array *paths, struct warnings *warnings);

/* For a sum of profiles: says so if it adds up dumps of one process, and points to `trend`. */
void note_added_dumps(const struct profile *profile, struct warnings *warnings);
/* For a series: says so if it mixes jemalloc's dumps of several processes. */
void note_mixed_dumps(const string_array *paths, struct warnings *warnings);
