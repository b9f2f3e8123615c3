/* Recognises direct call instructions without a disassembler. */
#pragma once

#include "symbols/binary.h"

/* Whether a direct call ends just before `return_address`, and if so where it goes. */
bool direct_call_before(const struct binary *binary, uint64_t return_address, uint64_t *target);
