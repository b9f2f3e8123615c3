/* Tells the user's own code from the standard library's and the system's. */
#pragma once

#include "model/profile.h"

bool is_user_code(const struct profile *profile, uint32_t frame);
/* Whether a module is one of the system's libraries, the kernel, or the vDSO. */
bool is_system_module(const struct module *module);
