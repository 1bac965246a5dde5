#include "ops/walk.h"

#include <math.h>

static void report_weight(hk_context *context, hk_array weight, int64_t edge) {
    void *element = hk_host_scratch(context, 1, sizeof(double));
    hk_fetch(context, element, (const char *)weight.data + edge * hk_item_size(weight.dtype),
             hk_item_size(weight.dtype));
    if (!hk_ok(context)) return;
    hk_fail(context, HK_VALUE_ERROR, "%s[%ld] is %g, but weights must be finite and not negative", weight.name, edge,
            hk_read_double(element, weight.dtype, 0));
}

hk_array hk_weight_table(hk_context *context, const hk_layout *layout, hk_array weight) {
    if (weight.shape.ndim == 0 || weight.shape.sizes[0] != layout->edges || hk_row_size(weight) != 1)
        hk_fail(context, HK_VALUE_ERROR, "%s must have one value for each of the %ld edges, but has shape %s",
                weight.name, layout->edges, hk_shape_text(weight.shape).text);
    hk_array table = hk_new(context, HK_INT64, layout->edges + 1);
    int64_t *fault = hk_new_fault(context);
    HK_MAP(context, gather_weight, layout->edges, weight.data, weight.dtype, layout->edge_ids, table.data, fault);
    int64_t bad_edge = hk_reports(context) ? hk_fetch_fault(context, fault) : HK_NO_FAULT;
    if (bad_edge != HK_NO_FAULT) report_weight(context, weight, bad_edge);

    hk_expansion rows = {hk_int64s(layout->offsets), layout->rows, layout->edges};
    hk_heaviest_args args = {layout->offsets, table.data, hk_filled(context, HK_INT64, layout->rows, 0).data};
    HK_KERNEL(context, heaviest, &args, rows);
    HK_KERNEL(context, quantize, &args, rows);
    hk_accumulate(context, table.data, layout->edges);
    return table;
}

static void require_positive(hk_context *context, const char *name, double value) {
    if (!isfinite(value) || value <= 0)
        hk_fail(context, HK_VALUE_ERROR, "%s must be positive and finite, not %g", name, value);
}

// Scales the three kinds of edge so that the likelier of near and far is always accepted.
static void set_acceptance(hk_walk_job *job) {
    job->accept_near = fmin(job->model.q, 1);
    job->accept_far = fmin(1 / job->model.q, 1);
    // Far beyond any ratio of table weights, and far from overflow.
    double back = fmin(job->accept_near / job->model.p, 1e200);
    job->accept_back = fmin(back, 1);
    job->back_excess = back - job->accept_back;
}

hk_walks hk_random_walk(hk_context *context, const hk_layout *layout, hk_array starts, hk_walk_options options) {
    if (options.length >= INT32_MAX)
        hk_fail(context, HK_VALUE_ERROR, "length must be below 2^31 - 1, not %ld", options.length);
    require_positive(context, "p", options.p);
    require_positive(context, "q", options.q);
    if (!(options.restart >= 0 && options.restart <= 1))
        hk_fail(context, HK_VALUE_ERROR, "restart must be from 0 to 1, not %g", options.restart);
    if (hk_has(starts)) hk_check_ids(context, starts, hk_node_bound(layout->rows));
    if (hk_has(options.weight) && !hk_has(options.table))
        options.table = hk_weight_table(context, layout, options.weight);
    if (!hk_ok(context)) return (hk_walks){};

    int64_t count = hk_has(starts) ? starts.size : layout->rows;
    hk_walks walks = {.nodes = hk_new_shaped(context, options.dtype, (hk_shape){2, {count, options.length + 1}})};
    if (options.return_edges) walks.edges = hk_new_shaped(context, HK_INT64, (hk_shape){2, {count, options.length}});
    hk_walk_job job = {
        .model = {*layout, options.table.data, options.weight.data, options.weight.dtype, options.p, options.q},
        .restart = options.restart,
        .stay = options.stay,
        .seed = options.seed,
        .first_walk = (uint64_t)options.first_walk,
        .starts = hk_ints_of(starts),
        .count = count,
        .length = options.length,
        .nodes = hk_ints_of(walks.nodes),
        .edges = hk_ints_of(walks.edges)};
    set_acceptance(&job);
    HK_KERNEL(context, walk, &job);
    return walks;
}

hk_array hk_shuffled_starts(hk_context *context, int64_t nodes, uint64_t seed, int64_t first, int64_t count) {
    hk_array starts = hk_new(context, HK_INT64, nodes ? count : 0);
    HK_MAP(context, shuffled_start, starts.size, seed, nodes, first, starts.data);
    return starts;
}
