/* The private field of profile.proto that keeps a profile of arcs as it was. */
#pragma once

#include "formats/proto/tables.h"

/* Fills the profile in place of the file's samples, which are only estimated from this. */
MUST_USE struct error *proto_read_calls(const struct proto_tables *tables, struct message in);
