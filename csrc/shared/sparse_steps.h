// Element steps on COO and CSR matrices (see steps.h).
#pragma once

#include "shared/sort.h"

// The length of each listed row, or of every row. An unchecked bad row has none.
typedef struct {
    hk_ints offsets;
    int64_t rows, entries;
    hk_ints listed;
    int64_t *lengths;
} hk_row_length_args;

HK_INLINE void hk_row_length_at(const hk_row_length_args *a, int64_t i) {
    a->lengths[i] = hk_length(hk_checked_row(a->offsets, a->rows, a->entries, hk_permuted(a->listed, i)));
}

// Writes each entry's row.
typedef struct {
    hk_ints out;
} hk_row_of_args;

HK_INLINE int64_t hk_row_of_open(const hk_row_of_args *, int64_t row) { return row; }
HK_INLINE void hk_row_of_at(const hk_row_of_args *a, int64_t row, int64_t position) { hk_put(a->out, position, row); }

// Copies the listed rows one after another: their columns, and their permuted positions.
typedef struct {
    hk_ints offsets, columns, permutation, listed;
    int64_t count;
    const int64_t *new_offsets;
    hk_ints new_columns; // Optional.
    int64_t *positions;
} hk_slice_args;

// Returns how far the row moves.
HK_INLINE int64_t hk_slice_open(const hk_slice_args *a, int64_t i) {
    // Eight rows ahead covers one miss; the offset that it needs is asked for eight rows earlier.
    hk_prefetch_at(a->offsets, hk_at(a->listed, hk_min(i + 16, a->count - 1)));
    hk_ints read = a->new_columns.data ? a->columns : a->permutation;
    if (read.data) hk_prefetch_at(read, hk_at(a->offsets, hk_at(a->listed, hk_min(i + 8, a->count - 1))));
    return hk_at(a->offsets, hk_at(a->listed, i)) - a->new_offsets[i];
}

HK_INLINE void hk_slice_at(const hk_slice_args *a, int64_t shift, int64_t position) {
    if (a->new_columns.data) hk_put(a->new_columns, position, hk_at(a->columns, position + shift));
    a->positions[position] = hk_permuted(a->permutation, position + shift);
}

// Moves each pair outside the shape to (rows, 0), which sorts after every row.
typedef struct {
    hk_ints row, column;
    int64_t rows, columns;
    int64_t *safe_row, *safe_column;
} hk_quarantine_args;

HK_INLINE void hk_quarantine_at(const hk_quarantine_args *a, int64_t i) {
    int64_t row = hk_at(a->row, i), column = hk_at(a->column, i);
    bool inside = hk_below(row, a->rows) && hk_below(column, a->columns);
    a->safe_row[i] = inside ? row : a->rows;
    a->safe_column[i] = inside ? column : 0;
}

// Keeps the first of each run of equal pairs in a sorted COO matrix.
typedef struct {
    hk_ints row, column, permutation;
    hk_ints unique_row, unique_column;
    int64_t *run_starts;  // Optional.
    int64_t *merged_into; // Optional: each original entry's run.
} hk_unique_pair_args;

HK_INLINE bool hk_unique_pair_keeps(const hk_unique_pair_args *a, int64_t i) {
    int64_t before = i - (i > 0);
    return (i == 0) | (hk_at(a->row, i) != hk_at(a->row, before)) | (hk_at(a->column, i) != hk_at(a->column, before));
}

HK_INLINE void hk_unique_pair_at(const hk_unique_pair_args *a, int64_t i, int64_t slot, bool kept) {
    if (a->merged_into) a->merged_into[hk_permuted(a->permutation, i)] = slot - !kept;
    if (!kept) return;
    hk_put(a->unique_row, slot, hk_at(a->row, i));
    hk_put(a->unique_column, slot, hk_at(a->column, i));
    if (a->run_starts) a->run_starts[slot] = i;
}
