/*
 * The length of an x86 instruction that Capstone does not know. New ones, such as much of AVX-512,
 * all follow a few regular layouts; with the length, decoding goes on at the right byte.
 */
#pragma once

#include "base/cursor.h"

/* 0 if the bytes have none of those layouts, or are cut short. */
size_t x86_extension_length(struct bytes code);
