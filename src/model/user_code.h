/* Tells the user's own code from the standard library's and the system's. */
#pragma once

#include "model/profile.h"

bool is_user_code(const struct profile *profile, uint32_t frame);

/* A wrapper only allocates for its caller. These are less than what is not user code. */
enum wrapper_kind {
    NO_WRAPPER,
    WRAPPER, /* of the C, C++ or Rust standard library, a well-known container, or g_strdup */
    LIBRARY_MALLOC, /* such as sqlite3Malloc, all of whose callees are parts of an allocator */
};

enum wrapper_kind wrapper_kind_of(const struct profile *profile, uint32_t frame);

/* Whether a module's name is that of the loader, a runtime, an allocator or the kernel. */
bool is_system_name(const char *name);
/* Whether a module is one of the system's libraries, the kernel, or the vDSO. */
bool is_system_module(const struct module *module);
