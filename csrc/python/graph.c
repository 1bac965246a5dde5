// Bindings for Graph.
#include "ops/transform.h"
#include "python/call.h"

static hk_extent take_node_counts(hk_call *call) {
    int64_t sources = hk_take_optional_count(call, "num_nodes");
    return (hk_extent){sources, hk_take_optional_count(call, "num_nodes")};
}

static hk_order take_order(hk_call *call) { return (hk_order)hk_take_count(call, "order"); }

static PyObject *return_checked(hk_call *call, hk_checked_edges edges) {
    hk_give_kept(call, (hk_array[]){edges.src, edges.dst}, 2);
    hk_give_int(call, edges.nodes.rows);
    hk_give_int(call, edges.nodes.columns);
    hk_give_int(call, edges.out_order);
    hk_give_int(call, edges.in_order);
    return hk_return(call);
}

HK_BINDING(check_edges) {
    HK_BEGIN(call);
    hk_coo coo = hk_take_pairs(&call, "src", "dst");
    hk_extent nodes = take_node_counts(&call);
    HK_RUN(&call, edges, hk_check_edges, coo, nodes);
    return return_checked(&call, edges);
}

HK_BINDING(check_edge_index) {
    HK_BEGIN(call);
    hk_array edge_index = hk_take_array(&call, "edge_index", HK_IDS);
    hk_extent nodes = take_node_counts(&call);
    HK_RUN(&call, edges, hk_check_edge_index, edge_index, nodes);
    return return_checked(&call, edges);
}

HK_BINDING(check_csr_edges) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    int64_t columns = hk_take_optional_count(&call, "num_dst");
    HK_RUN(&call, edges, hk_check_csr_edges, csr, columns);
    return return_checked(&call, edges);
}

HK_BINDING(build_layout) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    hk_extent nodes = take_node_counts(&call);
    hk_order order = take_order(&call);
    HK_RUN(&call, layout, hk_build_layout, edges, nodes, order);
    hk_give_kept(&call, (hk_array[]){layout.first, layout.second, layout.permutation}, 3);
    return hk_return(&call);
}

HK_BINDING(export_layout) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    HK_RUN(&call, out, hk_export_layout, &layout);
    hk_give(&call, out.first);
    hk_give(&call, out.second);
    hk_give(&call, out.permutation);
    return hk_return(&call);
}

HK_BINDING(audit) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    hk_extent nodes = take_node_counts(&call);
    hk_order order = take_order(&call);
    hk_layout layout = hk_take_layout(&call);
    hk_release_gil(&call);
    hk_audit_edges(&call.context, edges, nodes, order);
    if (layout.offsets) hk_audit_layout(&call.context, &layout, edges);
    hk_retake_gil(&call);
    return hk_return(&call);
}

HK_BINDING(degrees) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_array nodes = hk_take_array(&call, "nodes", HK_IDS | HK_VECTOR | HK_OPTIONAL);
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_degrees, &layout, nodes);
    hk_give(&call, out);
    return hk_return(&call);
}

HK_BINDING(edges_of) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_array nodes = hk_take_ids(&call, "nodes");
    HK_RUN(&call, out, hk_edges_of, &layout, nodes);
    hk_give(&call, out);
    return hk_return(&call);
}

HK_BINDING(find_edges) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_coo pairs = hk_take_pairs(&call, "src", "dst");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_find_edges, &layout, pairs);
    hk_give(&call, out);
    return hk_return(&call);
}

HK_BINDING(topological_levels) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_edges edges = hk_take_edges(&call);
    HK_RUN(&call, levels, hk_topological_levels, &layout, edges);
    hk_give_kept(&call, &levels.indptr, 1);
    hk_give(&call, levels.indices);
    return hk_return(&call);
}

static PyObject *return_new_edges(hk_call *call, hk_new_edges edges) {
    hk_give_kept(call, (hk_array[]){edges.src, edges.dst}, 2);
    hk_give_kept(call, &edges.origin, 1);
    return hk_return(call);
}

HK_BINDING(remove_self_loops) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    HK_RUN(&call, out, hk_remove_self_loops, edges);
    return return_new_edges(&call, out);
}

HK_BINDING(add_self_loops) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    int64_t nodes = hk_take_count(&call, "num_nodes");
    HK_RUN(&call, out, hk_add_self_loops, edges, nodes);
    return return_new_edges(&call, out);
}

HK_BINDING(add_reverse_edges) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    HK_RUN(&call, out, hk_add_reverse_edges, edges);
    return return_new_edges(&call, out);
}

HK_BINDING(merge_edges) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    hk_extent nodes = take_node_counts(&call);
    hk_order order = take_order(&call);
    HK_RUN(&call, out, hk_merge_edges, edges, nodes, order);
    return return_new_edges(&call, out);
}

HK_BINDING(subgraph) {
    HK_BEGIN(call);
    hk_edges edges = hk_take_edges(&call);
    hk_extent nodes = take_node_counts(&call);
    hk_array src_nodes = hk_take_ids(&call, "nodes");
    hk_array dst_nodes = hk_take_array(&call, "dst_nodes", HK_IDS | HK_VECTOR | HK_OPTIONAL);
    hk_layout layout = hk_take_layout(&call);
    HK_RUN(&call, out, hk_subgraph, edges, nodes, src_nodes, dst_nodes, layout.offsets ? &layout : nullptr);
    hk_give_int(&call, src_nodes.size);
    hk_give_int(&call, hk_has(dst_nodes) ? dst_nodes.size : src_nodes.size);
    return return_new_edges(&call, out);
}

// Takes whether the graphs are bipartite, and then each one's edges and two node counts.
HK_BINDING(batch) {
    HK_BEGIN(call);
    bool is_bipartite = hk_take_flag(&call);
    int64_t graphs = (call.count - call.taken) / 3;
    hk_batch_member *sources = hk_host_scratch(&call.context, graphs, sizeof(hk_batch_member));
    hk_batch_member *targets = hk_host_scratch(&call.context, graphs, sizeof(hk_batch_member));
    for (int64_t i = 0; i < graphs && hk_ok(&call.context); i++) {
        hk_edges edges = hk_take_edges(&call);
        hk_extent nodes = take_node_counts(&call);
        sources[i] = (hk_batch_member){edges.src, edges.count, nodes.rows};
        targets[i] = (hk_batch_member){edges.dst, edges.count, nodes.columns};
    }
    HK_RUN(&call, src, hk_join_ends, sources, graphs, true);
    HK_RUN(&call, dst, hk_join_ends, targets, graphs, is_bipartite);
    hk_give_kept(&call, (hk_array[]){src.ends, dst.ends}, 2);
    hk_give(&call, src.graph_of_node);
    hk_give(&call, dst.graph_of_node);
    return hk_return(&call);
}

PyMethodDef hk_graph_methods[] = {
    HK_METHOD(check_edges),
    HK_METHOD(check_edge_index),
    HK_METHOD(check_csr_edges),
    HK_METHOD(build_layout),
    HK_METHOD(export_layout),
    HK_METHOD(audit),
    HK_METHOD(degrees),
    HK_METHOD(edges_of),
    HK_METHOD(find_edges),
    HK_METHOD(topological_levels),
    HK_METHOD(remove_self_loops),
    HK_METHOD(add_self_loops),
    HK_METHOD(add_reverse_edges),
    HK_METHOD(merge_edges),
    HK_METHOD(subgraph),
    HK_METHOD(batch),
    {},
};
