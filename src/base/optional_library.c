#include "base/optional_library.h"

#include <dlfcn.h>

static struct error *error_unavailable(const struct optional_library *library)
{
    return error_create("%s needs %s, which could not be loaded (%s); install that library",
                        library->feature, library->sonames[0], dlerror());
}

struct error *optional_library_load(const struct optional_library *library, void *api)
{
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT_OF(library->sonames) && library->sonames[i]; i++)
        handle = dlopen(library->sonames[i], RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return error_unavailable(library);
    for (size_t i = 0; i < library->function_count; i++) {
        void *address = dlsym(handle, library->functions[i].name);
        if (!address)
            return error_unavailable(library);
        memcpy((char *)api + library->functions[i].offset, &address, sizeof address);
    }
    return NULL;
}
