#include "compat/compat.h"

extern const struct command gprof_command, sprof_command, prof_command, solaris_gprof_command,
    pprof_command, jeprof_command;

const struct command *const compat_commands[] = {
    &gprof_command, &sprof_command,  &prof_command, &solaris_gprof_command,
    &pprof_command, &jeprof_command, NULL};
