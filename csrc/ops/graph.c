#include "ops/graph.h"

// Beyond this, an id is more likely a hash or a database key than a position among that many nodes.
constexpr int64_t HIGHEST_INFERRED_ID = 1 << 27;

hk_bound hk_node_bound(int64_t count) {
    return (hk_bound){count, "the graph has", "nodes", " If it has isolated nodes, pass num_nodes to Graph."};
}

static hk_array array_of(const void *data, hk_dtype dtype, int64_t count, const char *name) {
    return (hk_array){.data = (void *)data, .dtype = dtype, .shape = {1, {count}}, .size = count, .name = name};
}

void hk_require_node_counts(hk_context *context, hk_extent nodes) {
    int64_t most = hk_max(nodes.rows, nodes.columns);
    if (most > HK_MOST_NODES) hk_fail(context, HK_VALUE_ERROR, "a graph holds at most 2^31 - 1 nodes, not %ld", most);
}

static void require_inferable(hk_context *context, hk_array ids, hk_column_facts facts) {
    if (facts.highest > HIGHEST_INFERRED_ID || (facts.lowest < 0 && ids.dtype == HK_UINT64))
        hk_fail(
            context, HK_VALUE_ERROR,
            "%s holds the id %lu, which is above 2^27. Number sparse ids with hopkit.relabel, or pass num_nodes if the "
            "graph really has that many nodes.",
            ids.name, facts.highest > HIGHEST_INFERRED_ID ? facts.highest : facts.lowest);
}

static hk_checked_edges copy_edges(hk_context *context, hk_coo coo, hk_extent nodes, const char *holder) {
    hk_require_waiting(context);
    hk_require_node_counts(context, nodes);
    hk_survey_job job = hk_survey_of_pair(context, coo.row, coo.col);
    hk_checked_edges edges = {
        .src = hk_new(context, HK_INT32, job.count), .dst = hk_new(context, HK_INT32, job.count), .nodes = nodes};
    job.first_copy = edges.src.data;
    job.second_copy = edges.dst.data;
    hk_facts facts = hk_survey_one(context, job);
    if (nodes.rows == HK_NOT_GIVEN) {
        require_inferable(context, coo.row, facts.first);
        require_inferable(context, coo.col, facts.second);
        edges.nodes.rows = edges.nodes.columns =
            hk_clamp(hk_max(facts.first.highest, facts.second.highest), -1, HIGHEST_INFERRED_ID) + 1;
    }
    hk_require_within(context, coo.row, facts.first, (hk_bound){edges.nodes.rows, holder, "nodes", nullptr});
    hk_require_within(context, coo.col, facts.second, (hk_bound){edges.nodes.columns, holder, "nodes", nullptr});
    edges.out_order = hk_order_of(facts.first, facts.second);
    edges.in_order = hk_order_of(facts.second, facts.first);
    return edges;
}

hk_checked_edges hk_check_edges(hk_context *context, hk_coo coo, hk_extent nodes) {
    return copy_edges(context, coo, nodes, nodes.rows == HK_NOT_GIVEN ? "the graph has" : "num_nodes gives");
}

hk_checked_edges hk_check_edge_index(hk_context *context, hk_array edge_index, hk_extent nodes) {
    if (edge_index.shape.ndim != 2 || edge_index.shape.sizes[0] != 2)
        hk_fail(context, HK_VALUE_ERROR, "edge_index must have shape [2, E], but has shape %s",
                hk_shape_text(edge_index.shape).text);
    if (!hk_ok(context)) return (hk_checked_edges){};
    int64_t count = edge_index.size / 2;
    const char *second_row = (const char *)edge_index.data + count * hk_item_size(edge_index.dtype);
    hk_coo coo = {array_of(edge_index.data, edge_index.dtype, count, "edge_index[0]"),
                  array_of(second_row, edge_index.dtype, count, "edge_index[1]")};
    return hk_check_edges(context, coo, nodes);
}

hk_checked_edges hk_check_csr_edges(hk_context *context, hk_csr csr, int64_t columns) {
    hk_require_waiting(context);
    hk_require_indptr(context, csr.indptr, hk_survey_one(context, hk_survey_of(csr.indptr)).first, csr.indices);
    hk_extent nodes = {csr.indptr.size - 1, columns == HK_NOT_GIVEN ? csr.indptr.size - 1 : columns};
    hk_require_node_counts(context, nodes);
    hk_coo coo = {hk_entry_rows(context, csr, hk_temporary(context, HK_INT32, csr.indices.size)), csr.indices};
    return copy_edges(context, coo, nodes,
                      columns == HK_NOT_GIVEN ? "without num_dst the graph is square, with" : "num_dst gives");
}

hk_sort_job hk_edge_sort_job(hk_edges edges, hk_extent nodes, hk_order order) {
    return (hk_sort_job){.major = hk_sort_key_for(hk_int32s(edges.src), 0, nodes.rows - 1),
                         .minor = hk_sort_key_for(hk_int32s(edges.dst), 0, nodes.columns - 1),
                         .count = edges.count,
                         .order = order,
                         .rows = nodes.rows};
}

hk_reordered hk_build_layout(hk_context *context, hk_edges edges, hk_extent nodes, hk_order order) {
    hk_reordered layout = {.first = hk_new(context, HK_INT64, nodes.rows + 1)};
    if (order != HK_SORTED) {
        bool is_wide = edges.count > UINT32_MAX || hk_switches.wide_edge_ids;
        layout.second = hk_new(context, HK_INT32, edges.count);
        layout.permutation = hk_new(context, is_wide ? HK_INT64 : HK_INT32, edges.count);
    }
    hk_sort_job job = hk_edge_sort_job(edges, nodes, order);
    job.offsets = hk_ints_of(layout.first);
    job.minor.sorted = hk_ints_of(layout.second);
    job.permutation = hk_ints_of(layout.permutation);
    HK_KERNEL(context, sort, &job);
    return layout;
}

hk_reordered hk_export_layout(hk_context *context, const hk_layout *layout) {
    hk_reordered out = {
        .first = hk_copy_as(context, array_of(layout->offsets, HK_INT64, layout->rows + 1, nullptr), HK_INT64),
        .second = hk_copy_as(context, array_of(layout->neighbors, HK_INT32, layout->edges, nullptr), HK_INT64)};
    if (layout->edge_ids.data) {
        hk_dtype dtype = layout->edge_ids.wide ? HK_INT64 : HK_UINT32;
        out.permutation = hk_copy_as(context, array_of(layout->edge_ids.data, dtype, layout->edges, nullptr), HK_INT64);
    } else {
        out.permutation = hk_new(context, HK_INT64, layout->edges);
        HK_MAP(context, fill, layout->edges, .out = hk_ints_of(out.permutation), .stride = 1);
    }
    return out;
}

void hk_audit_edges(hk_context *context, hk_edges edges, hk_extent nodes, hk_order order) {
    hk_facts facts = hk_survey_one(
        context, (hk_survey_job){.first = hk_int32s(edges.src), .second = hk_int32s(edges.dst), .count = edges.count});
    if (!hk_is_within(facts.first, hk_node_bound(nodes.rows)) ||
        !hk_is_within(facts.second, hk_node_bound(nodes.columns)))
        hk_fail(context, HK_VALUE_ERROR, "an edge's end is not one of the nodes");
    if (order > hk_order_of(facts.first, facts.second))
        hk_fail(context, HK_VALUE_ERROR, "the edges are not in the order stated");
}

void hk_audit_layout(hk_context *context, const hk_layout *layout, hk_edges edges) {
    hk_array offsets = array_of(layout->offsets, HK_INT64, layout->rows + 1, "offsets");
    hk_require_indptr(context, offsets, hk_survey_one(context, hk_survey_of(offsets)).first,
                      array_of(nullptr, HK_INT32, edges.count, "edges"));
    int64_t *fault = hk_new_fault(context);
    HK_EXPAND(context, audit, ((hk_expansion){hk_ints_of(offsets), layout->rows, edges.count}), *layout, edges, fault);
    int64_t position = hk_fetch_fault(context, fault);
    if (position != HK_NO_FAULT)
        hk_fail(context, HK_VALUE_ERROR, "entry %ld of a layout does not match the edges", position);
}

hk_array hk_degrees(hk_context *context, const hk_layout *layout, hk_array nodes) {
    if (hk_has(nodes)) hk_check_ids(context, nodes, hk_node_bound(layout->rows));
    hk_array degrees = hk_new(context, HK_INT64, hk_has(nodes) ? nodes.size : layout->rows);
    HK_MAP(context, row_length, degrees.size, hk_int64s(layout->offsets), layout->rows, layout->edges,
           hk_ints_of(nodes), degrees.data);
    return degrees;
}

hk_array hk_edges_of(hk_context *context, const hk_layout *layout, hk_array nodes) {
    hk_require_waiting(context);
    hk_check_ids(context, nodes, hk_node_bound(layout->rows));
    hk_slice_args slice = {.offsets = hk_int64s(layout->offsets),
                           .permutation = layout->edge_ids,
                           .listed = hk_ints_of(nodes),
                           .count = nodes.size};
    int64_t *offsets = hk_scratch(context, nodes.size + 1, sizeof(int64_t));
    hk_expansion entries = hk_plan_slice(context, &slice, layout->rows, layout->edges, offsets);
    hk_array edges = hk_new(context, HK_INT64, entries.count);
    slice.positions = edges.data;
    HK_KERNEL(context, slice, &slice, entries);
    return edges;
}

hk_array hk_find_edges(hk_context *context, const hk_layout *layout, hk_coo pairs) {
    hk_check_id_pair(context, pairs.row, hk_node_bound(layout->rows), pairs.col, hk_node_bound(layout->columns));
    hk_array found = hk_new(context, HK_INT64, pairs.row.size);
    HK_KERNEL(context, find,
              &(hk_find_job){hk_int64s(layout->offsets), hk_int32s(layout->neighbors), layout->edge_ids, layout->rows,
                             layout->edges, hk_ints_of(pairs.row), hk_ints_of(pairs.col), found.size, found.data});
    return found;
}

static void report_cycle(hk_context *context, hk_edges edges, hk_array levels) {
    int64_t *on_device = hk_filled(context, HK_INT64, levels.size, -1).data;
    HK_MAP(context, blocked_by, edges.count, edges, levels.data, on_device);
    int64_t *predecessors = hk_host_scratch(context, levels.size, sizeof(int64_t));
    hk_fetch(context, predecessors, on_device, levels.size * (int64_t)sizeof(int64_t));
    if (!hk_ok(context)) return;
    int64_t node = 0;
    while (predecessors[node] < 0) node++;
    // Crossing out each node passed, the first one met again is on the cycle.
    for (int64_t before; (before = predecessors[node]) >= 0; node = before) predecessors[node] = -1;
    hk_fail(context, HK_VALUE_ERROR, "the graph has no topological order: node %ld is on a cycle", node);
}

hk_csr hk_topological_levels(hk_context *context, const hk_layout *layout, hk_edges edges) {
    hk_require_waiting(context);
    hk_array levels = hk_temporary(context, HK_INT32, layout->rows);
    HK_KERNEL(context, levels, &(hk_levels_job){*layout, levels.data});
    hk_column_facts facts = hk_survey_one(context, hk_survey_of(levels)).first;
    if (facts.lowest < 0) report_cycle(context, edges, levels);
    int64_t depth = hk_max(facts.highest, -1) + 1;
    hk_csr out = {hk_new(context, HK_INT64, depth + 1), hk_new(context, HK_INT64, levels.size)};
    HK_KERNEL(context, sort,
              &(hk_sort_job){.major = hk_sort_key_for(hk_ints_of(levels), 0, depth - 1),
                             .count = levels.size,
                             .permutation = hk_ints_of(out.indices),
                             .offsets = hk_ints_of(out.indptr),
                             .rows = depth});
    return out;
}
