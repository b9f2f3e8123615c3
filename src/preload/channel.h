/* The writing end of the ring. Its lock also guards the sampler's own tables. */
#pragma once

#include <stddef.h>

#include "preload/events.h"

/* False if this process is not being recorded. */
bool channel_open(void);
/* After the recorder has gone, the program runs on unobserved. */
bool channel_is_closed(void);
/* "NAME=VALUE", with which another program joins the recording; NULL if there is none. */
const char *channel_setting(void);
uint64_t channel_sample_bytes(void);
const char *channel_jemalloc_settings(void);
void channel_note_jemalloc(void);

/* False if nothing can be sent, and the lock is not held. */
bool channel_lock(void);
void channel_unlock(void);

/* With the lock held. Fills in the event's size, time and process, and waits for room. */
void channel_send(struct heap_event event, const void *more, size_t size);

/* With the lock held: whether this process has yet to send HEAP_START, and the sending of it. */
bool channel_is_new_process(void);
void channel_announce(void);
/* In a forked child. True if the kernel did not wipe what belongs to the parent. */
bool channel_after_fork(void);
