// Integer arrays of either width, searches in them, and the layout that groups a graph's edges.
// The width is tested at each load: the branch always goes one way, and one kernel serves both.
#pragma once

#include "shared/portable.h"

typedef struct {
    void *data;
    bool wide;
    int64_t mask; // Clears the sign extension of a uint32.
} hk_ints;

HK_INLINE hk_ints hk_int32s(const int32_t *data) {
    hk_ints ints = {(void *)data, false, -1};
    return ints;
}

HK_INLINE hk_ints hk_int64s(const int64_t *data) {
    hk_ints ints = {(void *)data, true, -1};
    return ints;
}

HK_INLINE int64_t hk_at(hk_ints ints, int64_t i) {
    return ints.wide ? ((const int64_t *)ints.data)[i] : ((const int32_t *)ints.data)[i] & ints.mask;
}

// An absent permutation is the identity.
HK_INLINE int64_t hk_permuted(hk_ints permutation, int64_t i) { return permutation.data ? hk_at(permutation, i) : i; }

HK_INLINE void hk_put(hk_ints ints, int64_t i, int64_t value) {
    if (ints.wide) ((int64_t *)ints.data)[i] = value;
    else ((int32_t *)ints.data)[i] = (int32_t)value;
}

HK_INLINE void hk_prefetch_at(hk_ints ints, int64_t i) {
    hk_prefetch((const char *)ints.data + i * (ints.wide ? 8 : 4));
}

typedef struct {
    int64_t first, end;
} hk_span;

HK_INLINE hk_span hk_span_of(int64_t first, int64_t end) {
    hk_span span = {first, end};
    return span;
}

HK_INLINE int64_t hk_length(hk_span span) { return span.end - span.first; }

// A binary search in progress, so that a CPU can interleave many. The answer is in
// [first, first + length].
typedef struct {
    int64_t first, length, key;
} hk_probe;

HK_INLINE hk_probe hk_probe_for(hk_span span, int64_t key) {
    hk_probe probe = {span.first, hk_length(span), key};
    return probe;
}

// The position that the next halving reads.
HK_INLINE int64_t hk_probe_middle(hk_probe probe) { return probe.first + (probe.length >> 1); }

// Compares by wrapped difference, which also orders running sums that have overflowed.
HK_INLINE hk_probe hk_probe_halve(hk_ints sorted, hk_probe probe) {
    int64_t half = probe.length >> 1;
    int64_t is_less = (int64_t)((uint64_t)hk_at(sorted, probe.first + half) - (uint64_t)probe.key) >> 63;
    probe.first += (probe.length - half) & is_less;
    probe.length = half;
    return probe;
}

// The first position in `span` whose value is not below `key`, or the span's end.
HK_INLINE int64_t hk_lower_bound(hk_ints sorted, hk_span span, int64_t key) {
    hk_probe probe = hk_probe_for(span, key);
    while (probe.length > 0) probe = hk_probe_halve(sorted, probe);
    return probe.first;
}

// Whether a lower bound for `key` in `span` found it.
HK_INLINE bool hk_found(hk_ints sorted, hk_span span, int64_t position, int64_t key) {
    return position < span.end && hk_at(sorted, position) == key;
}

// The one of `segments` that holds `position`. Stays among them whatever the offsets are.
HK_INLINE int64_t hk_segment_of(hk_ints offsets, hk_span segments, int64_t position) {
    return hk_lower_bound(offsets, hk_span_of(segments.first + 1, segments.end), position + 1) - 1;
}

// Edges grouped by one end (the row), then ordered by the other end, then by edge id.
typedef struct {
    const int64_t *offsets;
    const int32_t *neighbors;
    hk_ints edge_ids; // Absent where this order is the edges' own.
    int64_t rows, columns, edges;
} hk_layout;

HK_INLINE hk_span hk_row(const hk_layout *layout, int64_t row) {
    return hk_span_of(layout->offsets[row], layout->offsets[row + 1]);
}
