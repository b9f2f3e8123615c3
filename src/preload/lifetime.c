/* The ends of a library and of a process. */
#include <dlfcn.h>
#include <stdlib.h>

#include "preload/call_stack.h"
#include "preload/next.h"
#include "preload/sampler.h"

NEXT_FUNCTION(dlclose, "dlclose", NULL);
NEXT_FUNCTION(_exit, "_exit", NULL);

EXPORTED int dlclose(void *library)
{
    call_stack_suspend_cache();
    int result = NEXT(dlclose)(library);
    sampler_note_unloading();
    call_stack_resume_cache();
    return result;
}

EXPORTED void _exit(int status)
{
    sampler_note_exit();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}
