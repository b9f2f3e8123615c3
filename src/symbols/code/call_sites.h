/* Recognises call instructions without a disassembler. */
#pragma once

#include "symbols/binary/binary.h"

/* Whether a direct call ends just before `return_address`, and if so where it goes. */
bool direct_call_before(const struct binary *binary, uint64_t return_address, uint64_t *target);

/* Whether the binary has code, in an instruction set that is known here. */
bool can_recognize_calls(const struct binary *binary);
/* Whether a call of any kind ends just before the address. */
bool follows_call(const struct binary *binary, uint64_t return_address);
/* Whether a signal handler returns to this address, which no call precedes. */
bool is_signal_return(const struct binary *binary, uint64_t address);
