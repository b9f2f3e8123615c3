/* Writes the events of a canonical profile as a private field of profile.proto. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

void write_proto_timeline(const struct profile *profile, struct buffer *out);
