// Making one graph's edges from another's.
#pragma once

#include "ops/graph.h"

// `origin` is each new edge's parent, or for hk_merge_edges the new edge of each old one.
typedef struct {
    hk_array src, dst, origin;
} hk_new_edges;

hk_new_edges hk_remove_self_loops(hk_context *, hk_edges);
hk_new_edges hk_add_self_loops(hk_context *, hk_edges, int64_t nodes);
hk_new_edges hk_add_reverse_edges(hk_context *, hk_edges);
hk_new_edges hk_merge_edges(hk_context *, hk_edges, hk_extent nodes, hk_order);

// `dst_nodes` is absent where both ends are the same nodes. With `out_layout`, only the listed
// nodes' edges are read.
hk_new_edges hk_subgraph(hk_context *, hk_edges, hk_extent nodes, hk_array src_nodes, hk_array dst_nodes,
                         const hk_layout *out_layout);

// One end of a disjoint union's edges, and each of that end's nodes' graph.
typedef struct {
    hk_array ends, graph_of_node;
} hk_joined_ends;

typedef struct {
    const int32_t *ends;
    int64_t edges, nodes;
} hk_batch_member;

hk_joined_ends hk_join_ends(hk_context *, const hk_batch_member *members, int64_t count, bool numbers_nodes);
