/* Writes what a canonical profile knows of time as private fields of profile.proto. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

void write_proto_timeline(const struct profile *profile, struct buffer *out);
void write_proto_heap_history(const struct heap_history *history, struct buffer *out);
