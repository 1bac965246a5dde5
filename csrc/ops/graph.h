// Building a Graph's checked structure, and asking it questions.
#pragma once

#include "ops/sparse.h"

constexpr int64_t HK_MOST_NODES = INT32_MAX;
constexpr int64_t HK_NOT_GIVEN = -1;

// A graph's own int32 copy of its edges.
typedef struct {
    hk_array src, dst;
    hk_extent nodes;
    hk_order out_order, in_order;
} hk_checked_edges;

// `nodes` is HK_NOT_GIVEN twice to take one count for both ends from the ids.
hk_checked_edges hk_check_edges(hk_context *, hk_coo, hk_extent nodes);
hk_checked_edges hk_check_edge_index(hk_context *, hk_array edge_index, hk_extent nodes);
hk_checked_edges hk_check_csr_edges(hk_context *, hk_csr, int64_t columns);

hk_sort_job hk_edge_sort_job(hk_edges, hk_extent nodes, hk_order);

// Offsets, neighbours and edge ids. Sorted edges need only the offsets.
hk_reordered hk_build_layout(hk_context *, hk_edges, hk_extent nodes, hk_order);
// Narrow edge ids are unsigned, but are stored as int32 because torch cannot pickle uint32.
static inline hk_ints hk_edge_ids_of(hk_array stored) {
    return (hk_ints){stored.data, stored.dtype == HK_INT64, UINT32_MAX};
}
// Offsets, neighbours and edge ids as int64, all present.
hk_reordered hk_export_layout(hk_context *, const hk_layout *);

// Requires that edges read from a file are what their description says, and that a layout is theirs.
void hk_audit_edges(hk_context *, hk_edges, hk_extent nodes, hk_order);
void hk_audit_layout(hk_context *, const hk_layout *, hk_edges);

hk_bound hk_node_bound(int64_t count);
void hk_require_node_counts(hk_context *, hk_extent nodes);

// For every node if `nodes` is absent.
hk_array hk_degrees(hk_context *, const hk_layout *, hk_array nodes);
hk_array hk_edges_of(hk_context *, const hk_layout *, hk_array nodes);
hk_array hk_find_edges(hk_context *, const hk_layout *, hk_coo pairs);

// The nodes in order of level, and the offsets of the levels.
hk_csr hk_topological_levels(hk_context *, const hk_layout *, hk_edges);
