// Sampling tables. A node's weights are scaled by a power of two and rounded to integers whose sum
// fits 62 bits. Integer sums are exact in any order, so each device builds the very same table.
#pragma once

#include "shared/dtype.h"
#include "shared/ints.h"

// A positive real as mantissa * 2^exponent, with the mantissa's top bit at 52.
typedef struct {
    uint64_t mantissa;
    int exponent;
} hk_binary;

HK_INLINE hk_binary hk_split_bits(uint64_t bits) {
    const uint64_t one = (uint64_t)1 << 52;
    int biased = (int)(bits >> 52), subnormal_shift = biased ? 0 : 53 - hk_bit_width(bits);
    hk_binary split = {(bits << subnormal_shift & (one - 1)) | one, (biased ? biased : 1) - 1075 - subnormal_shift};
    return split;
}

// `weight` in units such that `degree` weights with the exponent `top` sum to at most 2^62.
HK_INLINE int64_t hk_weight_units(hk_binary weight, int top, int64_t degree) {
    int shift = 62 - hk_bit_width((uint64_t)degree) - 53 + weight.exponent - top;
    if (shift >= 0) return (int64_t)(weight.mantissa << shift);
    return shift < -53 ? 0 : (int64_t)(((weight.mantissa >> (-shift - 1)) + 1) >> 1);
}

// Puts each weight's bits, which order as the weights do, in layout order. A bad one becomes 0.
typedef struct {
    const void *weights;
    hk_dtype dtype;
    hk_ints edge_ids;
    int64_t *table, *first_bad;
} hk_gather_weight_args;

HK_INLINE bool hk_is_weight(double weight) { return weight >= 0 && weight <= 0x1.fffffffffffffp1023; }

HK_INLINE void hk_gather_weight_at(const hk_gather_weight_args *a, int64_t position) {
    int64_t edge = hk_permuted(a->edge_ids, position);
    double weight = hk_read_double(a->weights, a->dtype, edge);
    if (!hk_is_weight(weight)) hk_atomic_min(a->first_bad, edge);
    a->table[position] = hk_is_weight(weight) ? (int64_t)hk_double_bits(weight) & INT64_MAX : 0;
}

typedef struct {
    const int64_t *offsets;
    int64_t *table, *heaviest;
} hk_heaviest_args, hk_quantize_args;

HK_INLINE int64_t hk_heaviest_open(const hk_heaviest_args *, int64_t row) { return row; }

HK_INLINE void hk_heaviest_at(const hk_heaviest_args *a, int64_t row, int64_t position) {
    hk_atomic_max(&a->heaviest[row], a->table[position]);
}

HK_INLINE int64_t hk_quantize_open(const hk_quantize_args *, int64_t row) { return row; }

HK_INLINE void hk_quantize_at(const hk_quantize_args *a, int64_t row, int64_t position) {
    uint64_t bits = (uint64_t)a->table[position];
    if (!bits) return;
    int top = hk_split_bits((uint64_t)a->heaviest[row]).exponent;
    a->table[position] = hk_weight_units(hk_split_bits(bits), top, a->offsets[row + 1] - a->offsets[row]);
}

// The weight of a span within one row, from the table's running sums; without a table, its length.
HK_INLINE int64_t hk_mass(const int64_t *table, hk_span span) {
    return table ? (int64_t)((uint64_t)table[span.end] - (uint64_t)table[span.first]) : hk_length(span);
}

// The search for the edge that covers unit `target` of a span. It ends one past that edge.
HK_INLINE hk_probe hk_probe_for_unit(const int64_t *table, hk_span span, int64_t target) {
    uint64_t key = (uint64_t)table[span.first] + (uint64_t)target + 1;
    return hk_probe_for(hk_span_of(span.first + 1, span.end), (int64_t)key);
}

HK_INLINE int64_t hk_edge_at_unit(const int64_t *table, hk_span span, int64_t target) {
    if (!table) return span.first + target;
    hk_probe probe = hk_probe_for_unit(table, span, target);
    return hk_lower_bound(hk_int64s(table), hk_span_of(probe.first, span.end), probe.key) - 1;
}
