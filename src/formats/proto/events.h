/* The private field of profile.proto that says when each cost arose. */
#pragma once

#include "formats/proto/tables.h"

/* `rows` says where each of the file's samples went. */
MUST_USE struct error *proto_read_events(const struct proto_tables *tables, struct message in,
                                         struct ids rows);
