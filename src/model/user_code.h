/* Tells the user's own code from the standard library's and the system's. */
#pragma once

#include "model/profile.h"

bool is_user_code(const struct profile *profile, uint32_t frame);
/*
 * Whether a frame only allocates for its caller: it is of the C, C++ or Rust standard library, of
 * a well-known container, or a system library's own malloc. This is less than what is not user
 * code.
 */
bool is_allocation_wrapper(const struct profile *profile, uint32_t frame);
/* Whether a module's name is that of the loader, a language's runtime, an allocator or the kernel.
 */
bool is_system_name(const char *name);
/* Whether a module is one of the system's libraries, the kernel, or the vDSO. */
bool is_system_module(const struct module *module);
