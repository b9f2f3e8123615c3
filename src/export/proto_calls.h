/*
 * The private field of profile.proto that keeps a profile of arcs as it was: self costs, and calls
 * with their counts and costs. The file's samples are then estimated stacks, for other readers.
 */
#pragma once

#include "analysis/view/slice.h"
#include "base/buffer.h"

/*
 * Appends the field, and adds the locations that it refers to to `written`, the snapshot of the
 * slice. False, with nothing done, if the slice has no arcs or changes what they describe.
 */
bool write_proto_calls(const struct slice *slice, struct profile *written, struct buffer *out);
