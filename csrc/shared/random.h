// Counter-based randomness: a draw depends on the seed and on what is being drawn, never on which
// thread or device asks.
#pragma once

#include "shared/portable.h"

typedef struct {
    uint64_t low, high;
} hk_bits;

// Philox4x32-10 (Salmon et al., 2011). Each 64-bit argument is two of its words, low word first.
// The words stay in 64-bit variables, which a CPU's vector multiplier takes without shuffles.
HK_INLINE hk_bits hk_philox(uint64_t seed, uint64_t subject, uint64_t occasion) {
    uint64_t a = subject, b = subject >> 32, c = occasion, d = occasion >> 32;
    uint32_t key_low = (uint32_t)seed, key_high = (uint32_t)(seed >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t left = (uint64_t)(uint32_t)a * 0xD2511F53U, right = (uint64_t)(uint32_t)c * 0xCD9E8D57U;
        a = (right >> 32) ^ b ^ key_low;
        c = (left >> 32) ^ d ^ key_high;
        b = right;
        d = left;
        key_low += 0x9E3779B9U;
        key_high += 0xBB67AE85U;
    }
    hk_bits bits = {(uint32_t)a | b << 32, (uint32_t)c | d << 32};
    return bits;
}

HK_RARE bool hk_is_surplus(uint64_t remainder, uint64_t bound) { return remainder < (0 - bound) % bound; }

// An integer below `bound` without bias (Lemire, 2019), or -1 if these bits must be drawn again.
HK_INLINE int64_t hk_draw_below(uint64_t bits, int64_t bound) {
    uint64_t remainder = bits * (uint64_t)bound;
    if (remainder < (uint64_t)bound && hk_is_surplus(remainder, (uint64_t)bound)) return -1;
    return (int64_t)hk_multiply_high(bits, (uint64_t)bound);
}

// A real in [0, 1).
HK_INLINE double hk_draw_unit(uint64_t bits) { return (double)(int64_t)(bits >> 11) * 0x1p-53; }

// SplitMix64's finaliser.
HK_INLINE uint64_t hk_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

// Element `i` of a shuffle of [0, count), which is never stored: a Feistel network over the next
// power of two, applied until the result is in range.
HK_INLINE int64_t hk_shuffled(hk_bits key, int64_t count, int64_t i) {
    // Halves of under three bits give visibly uneven shuffles.
    int bits = (int)hk_max(hk_bit_width((uint64_t)count - 1), 6), low_bits = bits / 2;
    uint64_t low_mask = ((uint64_t)1 << low_bits) - 1, high_mask = ((uint64_t)1 << (bits - low_bits)) - 1;
    uint64_t low = (uint64_t)i & low_mask, high = (uint64_t)i >> low_bits;
    do {
        for (uint64_t round = 0; round < 4; round++) {
            low = (low + hk_mix(key.low + (round << 32 | high))) & low_mask;
            high = (high + hk_mix(key.high + (round << 32 | low))) & high_mask;
        }
        i = (int64_t)(high << low_bits | low);
    } while (i >= count);
    return i;
}
