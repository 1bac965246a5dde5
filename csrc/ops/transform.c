#include "ops/transform.h"

static hk_new_edges new_edges(hk_context *context, int64_t count) {
    return (hk_new_edges){hk_new(context, HK_INT32, count), hk_new(context, HK_INT32, count),
                          hk_new(context, HK_INT64, count)};
}

static hk_derived_edges slots_from(hk_new_edges edges, int64_t first) {
    if (!edges.origin.data) return (hk_derived_edges){};
    return (hk_derived_edges){(int32_t *)edges.src.data + first, (int32_t *)edges.dst.data + first,
                              (int64_t *)edges.origin.data + first};
}

static hk_new_edges copy_with_room(hk_context *context, hk_edges edges, int64_t more) {
    hk_new_edges out = new_edges(context, edges.count + more);
    HK_MAP(context, copy_edge, edges.count, edges, slots_from(out, 0));
    return out;
}

hk_new_edges hk_remove_self_loops(hk_context *context, hk_edges edges) {
    hk_non_loop_args args = {.edges = edges};
    hk_selection selection = hk_new_selection(context, edges.count);
    hk_new_edges out = new_edges(context, HK_COUNT(context, non_loop, &args, &selection));
    args.out = slots_from(out, 0);
    HK_KERNEL(context, non_loop, &args, selection);
    return out;
}

hk_new_edges hk_add_self_loops(hk_context *context, hk_edges edges, int64_t nodes) {
    hk_missing_loop_args args = {.edges = edges, .has_loop = hk_filled(context, HK_INT32, nodes, 0).data};
    HK_KERNEL(context, mark_loop, &args, edges.count);
    hk_selection selection = hk_new_selection(context, nodes);
    hk_new_edges out = copy_with_room(context, edges, HK_COUNT(context, missing_loop, &args, &selection));
    args.out = slots_from(out, edges.count);
    HK_KERNEL(context, missing_loop, &args, selection);
    return out;
}

hk_new_edges hk_add_reverse_edges(hk_context *context, hk_edges edges) {
    hk_non_loop_args args = {.edges = {edges.dst, edges.src, edges.count}};
    hk_selection selection = hk_new_selection(context, edges.count);
    hk_new_edges out = copy_with_room(context, edges, HK_COUNT(context, non_loop, &args, &selection));
    args.out = slots_from(out, edges.count);
    HK_KERNEL(context, non_loop, &args, selection);
    return out;
}

hk_new_edges hk_merge_edges(hk_context *context, hk_edges edges, hk_extent nodes, hk_order order) {
    hk_unique_pair_args pairs = hk_sort_for_unique(context, hk_edge_sort_job(edges, nodes, order));
    hk_selection selection = hk_new_selection(context, edges.count);
    int64_t count = HK_COUNT(context, unique_pair, &pairs, &selection);
    hk_new_edges out = {hk_new(context, HK_INT32, count), hk_new(context, HK_INT32, count),
                        hk_new(context, HK_INT64, edges.count)};
    pairs.unique_row = hk_ints_of(out.src);
    pairs.unique_column = hk_ints_of(out.dst);
    pairs.merged_into = out.origin.data;
    HK_KERNEL(context, unique_pair, &pairs, selection);
    return out;
}

// Each node's position in `listed`, or -1.
static const int32_t *number_nodes(hk_context *context, hk_array listed, int64_t nodes) {
    hk_require_waiting(context);
    hk_check_ids(context, listed, hk_node_bound(nodes));
    hk_number_node_args args = {hk_ints_of(listed), hk_filled(context, HK_INT32, nodes, -1).data,
                                hk_new_fault(context)};
    HK_KERNEL(context, number_node, &args, listed.size);
    HK_KERNEL(context, find_repeat, &args, listed.size);
    int64_t repeated = hk_fetch_fault(context, args.repeated);
    if (repeated != HK_NO_FAULT)
        hk_fail(context, HK_VALUE_ERROR, "%s lists node %ld more than once", listed.name, repeated);
    return args.local;
}

hk_new_edges hk_subgraph(hk_context *context, hk_edges edges, hk_extent nodes, hk_array src_nodes, hk_array dst_nodes,
                         const hk_layout *out_layout) {
    hk_induced_args args = {.edges = edges, .local_src = number_nodes(context, src_nodes, nodes.rows)};
    args.local_dst = hk_has(dst_nodes) ? number_nodes(context, dst_nodes, nodes.columns) : args.local_src;
    hk_array candidates = {.size = edges.count};
    if (out_layout) candidates = hk_sort_keys(context, hk_edges_of(context, out_layout, src_nodes)).first;
    args.candidates = hk_ints_of(candidates);
    hk_selection selection = hk_new_selection(context, candidates.size);
    hk_new_edges out = new_edges(context, HK_COUNT(context, induced, &args, &selection));
    args.out = slots_from(out, 0);
    HK_KERNEL(context, induced, &args, selection);
    return out;
}

hk_joined_ends hk_join_ends(hk_context *context, const hk_batch_member *members, int64_t count, bool numbers_nodes) {
    // Three columns in one upload: edge offsets, node offsets and pointers.
    int64_t *table = hk_host_scratch(context, 3 * (count + 1), sizeof(int64_t));
    if (!hk_ok(context)) return (hk_joined_ends){};
    int64_t *edge_offsets = table, *node_offsets = table + count + 1;
    const int32_t **ends = (const int32_t **)(node_offsets + count + 1);
    edge_offsets[0] = node_offsets[0] = 0;
    ends[count] = nullptr;
    for (int64_t i = 0; i < count; i++) {
        edge_offsets[i + 1] = edge_offsets[i] + members[i].edges;
        node_offsets[i + 1] = node_offsets[i] + members[i].nodes;
        ends[i] = members[i].ends;
    }
    const int64_t edges = edge_offsets[count], nodes = node_offsets[count];
    hk_require_node_counts(context, (hk_extent){nodes, nodes});

    const int64_t *uploaded = hk_upload(context, table, 3 * (count + 1) * (int64_t)sizeof(int64_t));
    hk_joined_ends out = {.ends = hk_new(context, HK_INT32, edges)};
    HK_EXPAND(context, join, ((hk_expansion){hk_int64s(uploaded), count, edges}),
              (const int32_t *const *)(uploaded + 2 * (count + 1)), uploaded, uploaded + count + 1, out.ends.data);
    if (!numbers_nodes) return out;
    out.graph_of_node = hk_new(context, HK_INT64, nodes);
    HK_EXPAND(context, row_of, ((hk_expansion){hk_int64s(uploaded + count + 1), count, nodes}),
              hk_ints_of(out.graph_of_node));
    return out;
}
