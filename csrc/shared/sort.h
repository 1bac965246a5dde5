// The one stable sort behind every sparse format, and the search in what it gives.
#pragma once

#include "shared/ints.h"

typedef enum : uint8_t {
    HK_UNSORTED,
    HK_MINOR_SORTED, // The minor key never descends, so sorting by the major key is enough.
    HK_SORTED,
} hk_order;

typedef struct {
    hk_ints values;
    int64_t base; // Every value less this fits in `bits` unsigned bits.
    int bits;
    hk_ints sorted; // An optional output.
} hk_sort_key;

typedef struct {
    hk_sort_key major, minor; // `minor.values` may be absent.
    int64_t count;
    hk_order order;
    hk_ints permutation; // Optional only for sorted input.
    hk_ints offsets;     // Optional: where each major key from 0 to `rows` starts. No key is above `rows`.
    int64_t rows;
} hk_sort_job;

HK_INLINE uint64_t hk_key_at(const hk_sort_key *key, int64_t i) {
    return (uint64_t)hk_at(key->values, i) - (uint64_t)key->base;
}

HK_INLINE int64_t hk_key_value(const hk_sort_key *key, uint64_t bits) { return (int64_t)(bits + (uint64_t)key->base); }

// Finds (row, column) pairs in a CSR matrix with sorted rows.
typedef struct {
    hk_ints offsets, columns;
    hk_ints permutation; // What to answer for each position.
    int64_t rows, entries;
    hk_ints query_rows, query_columns;
    int64_t count;
    int64_t *found;
} hk_find_job;

// An unchecked row or indptr gives a span that is empty or at least inside the matrix.
HK_INLINE hk_span hk_checked_row(hk_ints offsets, int64_t rows, int64_t entries, int64_t row) {
    if (!hk_below(row, rows)) return hk_span_of(0, 0);
    int64_t first = hk_clamp(hk_at(offsets, row), 0, entries);
    return hk_span_of(first, hk_clamp(hk_at(offsets, row + 1), first, entries));
}

HK_INLINE hk_span hk_find_span(const hk_find_job *job, int64_t query) {
    return hk_checked_row(job->offsets, job->rows, job->entries, hk_at(job->query_rows, query));
}

HK_INLINE void hk_find_answer(const hk_find_job *job, int64_t query, hk_span span, int64_t position) {
    bool found = hk_found(job->columns, span, position, hk_at(job->query_columns, query));
    job->found[query] = found ? hk_permuted(job->permutation, position) : -1;
}
