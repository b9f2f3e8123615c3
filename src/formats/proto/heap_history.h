/* The private field of profile.proto that has a heap's peak and its size over time. */
#pragma once

#include "formats/proto/tables.h"

MUST_USE struct error *proto_read_heap_history(const struct proto_tables *tables,
                                               struct message in);
