// COO and CSR operations on plain arrays. Index arrays keep int32 where it was given and fits.
#pragma once

#include "ops/checks.h"

typedef struct {
    hk_array row, col;
} hk_coo;

typedef struct {
    hk_array indptr, indices;
} hk_csr;

typedef struct {
    int64_t rows, columns;
} hk_extent;

// A matrix in a new order: (row, col) or (indptr, indices), and where each entry came from.
typedef struct {
    hk_array first, second, permutation;
} hk_reordered;

hk_reordered hk_sort_keys(hk_context *, hk_array keys);
hk_reordered hk_coo_sort(hk_context *, hk_coo);
hk_reordered hk_coo_to_csr(hk_context *, hk_coo, hk_extent);
hk_coo hk_csr_to_coo(hk_context *, hk_csr);
hk_reordered hk_csr_sort(hk_context *, hk_csr);
hk_reordered hk_csr_transpose(hk_context *, hk_csr, hk_extent);
hk_reordered hk_csr_slice_rows(hk_context *, hk_csr, hk_array rows);
hk_array hk_csr_find(hk_context *, hk_csr, hk_coo queries);
// Replaces `values`, if there are any, with their reductions.
hk_coo hk_coalesce(hk_context *, hk_coo, hk_array *values, hk_reduction);
bool hk_coo_is_sorted(hk_context *, hk_coo);
bool hk_csr_is_sorted(hk_context *, hk_csr);

// The pieces that a Graph shares with the above.

hk_order hk_order_of(hk_column_facts major, hk_column_facts minor);
hk_sort_key hk_sort_key_for(hk_ints values, int64_t lowest, int64_t highest);

// Fills `out` with each entry's row.
hk_array hk_entry_rows(hk_context *, hk_csr, hk_array out);

// Sets `new_offsets`, which the caller has allocated, for the checked rows that `slice` lists.
hk_expansion hk_plan_slice(hk_context *, hk_slice_args *slice, int64_t rows, int64_t entries, int64_t *new_offsets);

// Sorts as `job` says, into scratch, and returns the selection's arguments for its distinct pairs.
hk_unique_pair_args hk_sort_for_unique(hk_context *, hk_sort_job job);
