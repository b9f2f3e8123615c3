/* The complaint of the front ends that scan their options with getopt. */
#pragma once

#include "base/error.h"

/* For a `result` of '?' or ':', straight after getopt returned it. */
NEW_ERROR struct error *error_bad_option(int result, char *const *argv);
