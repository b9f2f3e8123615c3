#include "base/containers/hash.h"

const char hash_seed = 0;
