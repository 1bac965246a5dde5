// Element steps on plain arrays (see steps.h).
#pragma once

#include "shared/dtype.h"
#include "shared/ints.h"

// out[i] = first + i * stride.
typedef struct {
    hk_ints out;
    int64_t first, stride;
} hk_fill_args;

HK_INLINE void hk_fill_at(const hk_fill_args *a, int64_t i) { hk_put(a->out, i, a->first + i * a->stride); }

// Finds the first value outside [0, highest].
typedef struct {
    hk_ints values;
    int64_t highest;
    int64_t *first;
} hk_first_outside_args;

HK_INLINE void hk_first_outside_at(const hk_first_outside_args *a, int64_t i) {
    int64_t value = hk_at(a->values, i);
    if (value < 0 || value > a->highest) hk_atomic_min(a->first, i);
}

// Finds the first value above the next.
typedef struct {
    hk_ints values;
    int64_t *first;
} hk_first_descent_args;

HK_INLINE void hk_first_descent_at(const hk_first_descent_args *a, int64_t i) {
    if (hk_at(a->values, i + 1) < hk_at(a->values, i)) hk_atomic_min(a->first, i);
}

// out[i] = values[index[i]].
typedef struct {
    hk_ints values, index, out;
} hk_gather_args;

HK_INLINE void hk_gather_at(const hk_gather_args *a, int64_t i) {
    hk_put(a->out, i, hk_at(a->values, hk_at(a->index, i)));
}

// The same for each element of a matrix whose elements are copied as the integers `words`.
typedef struct {
    const void *values;
    hk_dtype words;
    int64_t width;
    hk_ints index;
    void *out;
} hk_gather_rows_args;

HK_INLINE void hk_gather_rows_at(const hk_gather_rows_args *a, int64_t i) {
    int64_t source = hk_permuted(a->index, i / a->width) * a->width + i % a->width;
    hk_write_integer(a->out, a->words, i, hk_read_integer(a->values, a->words, source));
}
