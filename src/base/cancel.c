#include "base/cancel.h"

atomic_bool cancel_requested;
