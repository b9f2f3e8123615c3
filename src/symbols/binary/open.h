/* Opens a program or debug file, whatever its container. */
#pragma once

#include "symbols/binary/binary.h"

/* Whether the file starts like a program. False for a pipe, whose bytes must not be consumed. */
bool binary_recognize(const char *path);
MUST_USE struct error *binary_open(const char *path, struct binary **binary);
