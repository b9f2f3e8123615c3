/* Gives the terminal back as it was, however the program ends, and notes the terminal's signals. */
#pragma once

#include <signal.h>

#include "base/memory.h"

/* Before ncurses starts, which then leaves these signals alone. `fd` is the terminal. */
void screen_guard_begin(int fd);
/* What to send to the terminal if we die; NULL while it is not ours. It is copied. */
void screen_guard_arm(const char *undo);
void screen_guard_end(void);

enum wakening { WOKEN_BY_TIME, WOKEN_BY_INPUT, WOKEN_BY_RESIZE, WOKEN_BY_STOP, WOKEN_BY_HANG_UP };

/* A negative time is no limit. */
enum wakening screen_guard_wait(int milliseconds);
/* Stops our job, as Ctrl-Z does, until it is continued. */
void screen_guard_stop(void);
