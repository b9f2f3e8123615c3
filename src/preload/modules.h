/* Which code is where. The recorder gets the memory map anew when a stack leaves the last one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All need the channel's lock. */

void modules_send(void);
/* Sends them unless the address is in one that was sent. */
void modules_cover(uintptr_t address);
/* After a library was unloaded, another may take its place. */
void modules_forget(void);
bool modules_are_same(uintptr_t address, uintptr_t other);
