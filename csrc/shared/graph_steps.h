// Element steps that make one graph from others, or check one (see steps.h).
#pragma once

#include "shared/ints.h"

typedef struct {
    int32_t *src, *dst;
    int64_t count;
} hk_edges;

// A new graph's edges, and the old edge behind each.
typedef struct {
    int32_t *src, *dst;
    int64_t *parents;
} hk_derived_edges;

HK_INLINE void hk_derive_edge(hk_derived_edges out, int64_t slot, int32_t src, int32_t dst, int64_t parent) {
    out.src[slot] = src;
    out.dst[slot] = dst;
    out.parents[slot] = parent;
}

typedef struct {
    hk_edges edges;
    hk_derived_edges out;
} hk_copy_edge_args, hk_non_loop_args;

HK_INLINE void hk_copy_edge_at(const hk_copy_edge_args *a, int64_t edge) {
    hk_derive_edge(a->out, edge, a->edges.src[edge], a->edges.dst[edge], edge);
}

HK_INLINE bool hk_non_loop_keeps(const hk_non_loop_args *a, int64_t edge) {
    return a->edges.src[edge] != a->edges.dst[edge];
}

HK_INLINE void hk_non_loop_at(const hk_non_loop_args *a, int64_t edge, int64_t slot, bool kept) {
    if (kept) hk_derive_edge(a->out, slot, a->edges.src[edge], a->edges.dst[edge], edge);
}

typedef struct {
    hk_edges edges;
    int32_t *has_loop;
    hk_derived_edges out;
} hk_mark_loop_args, hk_missing_loop_args;

HK_INLINE void hk_mark_loop_at(const hk_mark_loop_args *a, int64_t edge) {
    if (a->edges.src[edge] == a->edges.dst[edge]) a->has_loop[a->edges.src[edge]] = 1;
}

HK_INLINE bool hk_missing_loop_keeps(const hk_missing_loop_args *a, int64_t node) { return !a->has_loop[node]; }

HK_INLINE void hk_missing_loop_at(const hk_missing_loop_args *a, int64_t node, int64_t slot, bool kept) {
    if (kept) hk_derive_edge(a->out, slot, (int32_t)node, (int32_t)node, a->edges.count + node);
}

// Numbers the listed nodes. A node listed twice keeps only one of its numbers, which finds it out.
typedef struct {
    hk_ints listed;
    int32_t *local;
    int64_t *repeated;
} hk_number_node_args, hk_find_repeat_args;

HK_INLINE void hk_number_node_at(const hk_number_node_args *a, int64_t i) {
    a->local[hk_at(a->listed, i)] = (int32_t)i;
}

HK_INLINE void hk_find_repeat_at(const hk_find_repeat_args *a, int64_t i) {
    if (a->local[hk_at(a->listed, i)] != i) hk_atomic_min(a->repeated, hk_at(a->listed, i));
}

// Keeps the candidate edges whose ends both have a local number.
typedef struct {
    hk_edges edges;
    hk_ints candidates; // Absent for every edge.
    const int32_t *local_src, *local_dst;
    hk_derived_edges out;
} hk_induced_args;

HK_INLINE bool hk_induced_keeps(const hk_induced_args *a, int64_t i) {
    int64_t edge = hk_permuted(a->candidates, i);
    return (a->local_src[a->edges.src[edge]] | a->local_dst[a->edges.dst[edge]]) >= 0;
}

HK_INLINE void hk_induced_at(const hk_induced_args *a, int64_t i, int64_t slot, bool kept) {
    if (!kept) return;
    int64_t edge = hk_permuted(a->candidates, i);
    hk_derive_edge(a->out, slot, a->local_src[a->edges.src[edge]], a->local_dst[a->edges.dst[edge]], edge);
}

// Joins one end of many graphs' edges, each shifted past the nodes of the graphs before it.
typedef struct {
    const int32_t *const *ends;
    const int64_t *edge_offsets, *node_offsets;
    int32_t *out;
} hk_join_args;

HK_INLINE int64_t hk_join_open(const hk_join_args *, int64_t graph) { return graph; }

HK_INLINE void hk_join_at(const hk_join_args *a, int64_t graph, int64_t edge) {
    a->out[edge] = a->ends[graph][edge - a->edge_offsets[graph]] + (int32_t)a->node_offsets[graph];
}

// Finds a position where a layout is not what sorting the edges would give.
typedef struct {
    hk_layout layout;
    hk_edges edges;
    int64_t *first_wrong;
} hk_audit_args;

HK_INLINE int64_t hk_audit_open(const hk_audit_args *, int64_t row) { return row; }

HK_INLINE void hk_audit_at(const hk_audit_args *a, int64_t row, int64_t position) {
    const hk_layout *layout = &a->layout;
    int64_t edge = hk_permuted(layout->edge_ids, position), neighbor = layout->neighbors[position];
    bool right = hk_below(edge, a->edges.count) && a->edges.src[edge] == row && a->edges.dst[edge] == neighbor;
    if (position > layout->offsets[row]) {
        int64_t before = layout->neighbors[position - 1];
        right &= before < neighbor || (before == neighbor && hk_permuted(layout->edge_ids, position - 1) < edge);
    }
    if (!right) hk_atomic_min(a->first_wrong, position);
}

// Levels by longest path. A node that a cycle reaches keeps the level -1.
typedef struct {
    hk_layout layout;
    int32_t *levels;
} hk_levels_job;

// Gives each node without a level a predecessor without one. Following these ends on a cycle.
typedef struct {
    hk_edges edges;
    const int32_t *levels;
    int64_t *predecessors;
} hk_blocked_by_args;

HK_INLINE void hk_blocked_by_at(const hk_blocked_by_args *a, int64_t edge) {
    int32_t src = a->edges.src[edge], dst = a->edges.dst[edge];
    if (a->levels[src] < 0) hk_atomic_max(&a->predecessors[dst], src);
}
