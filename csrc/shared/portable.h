// The few things that C and CUDA spell differently. Everything in this folder compiles as both.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define HK_INLINE [[maybe_unused]] static __host__ __device__ __forceinline__
#define HK_RARE [[maybe_unused]] static __host__ __device__ __noinline__
#else
#define HK_INLINE [[maybe_unused, gnu::always_inline]] static inline
#define HK_RARE [[maybe_unused, gnu::noinline]] static
#endif

HK_INLINE int64_t hk_min(int64_t a, int64_t b) { return a < b ? a : b; }
HK_INLINE int64_t hk_max(int64_t a, int64_t b) { return a > b ? a : b; }
HK_INLINE int64_t hk_clamp(int64_t x, int64_t low, int64_t high) { return hk_min(hk_max(x, low), high); }
HK_INLINE int64_t hk_ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0); }

// Whether 0 <= id < bound.
HK_INLINE bool hk_below(int64_t id, int64_t bound) { return (uint64_t)id < (uint64_t)bound; }

HK_INLINE int hk_bit_width(uint64_t x) {
#ifdef __CUDA_ARCH__
    return 64 - __clzll((long long)x);
#else
    return x ? 64 - __builtin_clzll(x) : 0;
#endif
}

// The high half of a 128-bit product.
HK_INLINE uint64_t hk_multiply_high(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
    return __umul64hi(a, b);
#else
    return (uint64_t)((__uint128_t)a * b >> 64);
#endif
}

HK_INLINE uint64_t hk_double_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

HK_INLINE double hk_bits_double(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

// A GPU hides its misses with other warps.
HK_INLINE void hk_prefetch([[maybe_unused]] const void *address) {
#ifndef __CUDA_ARCH__
    __builtin_prefetch(address);
#endif
}

// Reads a word that other threads may be changing.
HK_INLINE int64_t hk_atomic_load(const int64_t *word) {
#ifdef __CUDA_ARCH__
    return *(const volatile int64_t *)word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

// Stores `value` if the word holds `expected`. Returns what it held.
HK_INLINE int64_t hk_atomic_swap_if(int64_t *word, int64_t expected, int64_t value) {
#ifdef __CUDA_ARCH__
    typedef unsigned long long bits;
    return (int64_t)atomicCAS((bits *)word, (bits)expected, (bits)value);
#else
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
}

// Returns the value before the addition.
HK_INLINE int64_t hk_atomic_add(int64_t *word, int64_t amount) {
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)word, (unsigned long long)amount);
#else
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

// Most calls only read, so many threads can share one word.
HK_INLINE void hk_atomic_max(int64_t *word, int64_t value) {
#ifdef __CUDA_ARCH__
    if (hk_atomic_load(word) < value) atomicMax((long long *)word, (long long)value);
#else
    for (int64_t seen = hk_atomic_load(word); seen < value;) seen = hk_atomic_swap_if(word, seen, value);
#endif
}

HK_INLINE void hk_atomic_min(int64_t *word, int64_t value) {
#ifdef __CUDA_ARCH__
    if (hk_atomic_load(word) > value) atomicMin((long long *)word, (long long)value);
#else
    for (int64_t seen = hk_atomic_load(word); seen > value;) seen = hk_atomic_swap_if(word, seen, value);
#endif
}
