/*
 * Hash functions for in-memory tables. Their values differ from run to run, so that no file can be
 * made of keys that all collide, and must never influence output order.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Only its address matters: the kernel chooses it at random for each run. */
extern const char hash_seed __attribute__((visibility("hidden")));

static inline uint64_t hash_add(uint64_t hash, uint64_t word)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t mixed = hash ^ (word ^ (uintptr_t)&hash_seed);
#ifdef __SIZEOF_INT128__
    /* Without the product's upper half, some differences would cancel whatever the seed. */
    __uint128_t product = (__uint128_t)mixed * golden_ratio;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    mixed *= golden_ratio;
    return mixed ^ mixed >> 32;
#endif
}

static inline uint64_t hash_word(uint64_t word)
{
    return hash_add(hash_add(0, word), 0);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = size;
    uint64_t word = 0;
    if (size < 8) {
        for (size_t i = 0; i < size; i++)
            word = word << 8 | bytes[i];
        return hash_word(word << 3 | size);
    }
    for (size_t i = 0; i + 8 < size; i += 8) {
        memcpy(&word, bytes + i, 8);
        hash = hash_add(hash, word);
    }
    memcpy(&word, bytes + size - 8, 8);
    return hash_add(hash_add(hash, word), 0);
}
