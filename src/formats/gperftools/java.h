/* The profiles of Java agents, whose stacks hold identifiers that lines at the end explain. */
#pragma once

#include "formats/memory_map.h"

/* Reads "0xID NAME [(FILE:LINE)]" and makes the map give that frame for the identifier. */
bool java_read_name(struct memory_map *map, struct text line);
