#include "ops/message.h"

// As NumPy does, and float32 for the two half types together.
static hk_dtype promote(hk_dtype a, hk_dtype b) {
    if (a == b) return a;
    if (hk_is_integer(a) && hk_is_integer(b)) return HK_INT64;
    return hk_is_integer(a) || hk_is_integer(b) || a == HK_FLOAT64 || b == HK_FLOAT64 ? HK_FLOAT64 : HK_FLOAT32;
}

static hk_dtype result_dtype(hk_messages messages, hk_reduction reduction) {
    const bool has_both = hk_has(messages.x) && hk_has(messages.edge);
    hk_dtype dtype = hk_has(messages.x) ? messages.x.dtype : messages.edge.dtype;
    if (has_both && (hk_is_integer(dtype) || (messages.edge_may_widen && hk_is_float(messages.edge.dtype))))
        dtype = promote(dtype, messages.edge.dtype);
    const bool divides = reduction == HK_MEAN || (has_both && messages.op == HK_DIV);
    return hk_is_integer(dtype) && divides ? HK_FLOAT64 : dtype;
}

// Factors are never rounded to a half type, where a large or small weight would be lost.
static hk_dtype factor_dtype(hk_dtype given, hk_dtype result) {
    if (given == result || hk_is_integer(result)) return result;
    return given == HK_FLOAT32 || given == HK_FLOAT64 ? given : hk_accumulator_of(result);
}

static void require_broadcast(hk_context *context, hk_array x, hk_array edge) {
    int ndim = edge.shape.ndim;
    while (ndim > 1 && edge.shape.sizes[ndim - 1] == 1) ndim--;
    bool fits = ndim <= x.shape.ndim;
    for (int axis = 1; axis < ndim && fits; axis++) fits = edge.shape.sizes[axis] == x.shape.sizes[axis];
    if (!fits)
        hk_fail(context, HK_VALUE_ERROR,
                "edge has shape %s and x has shape %s, but after the first axis edge must have x's leading axes, and "
                "then only 1s",
                hk_shape_text(edge.shape).text, hk_shape_text(x.shape).text);
}

static hk_operand operand_of(hk_context *context, hk_array array, hk_dtype dtype, hk_ints index) {
    return (hk_operand){hk_converted(context, array, dtype).data, dtype, array.shape.sizes[0], hk_row_size(array),
                        index};
}

hk_array hk_aggregate(hk_context *context, const hk_layout *in_layout, hk_messages messages, hk_reduction reduction) {
    const bool has_x = hk_has(messages.x), has_edge = hk_has(messages.edge);
    if (!has_x && !has_edge) hk_fail(context, HK_VALUE_ERROR, "aggregate needs x, edge or both");
    if (has_x) hk_require_rows(context, messages.x, in_layout->columns, "source nodes");
    if (has_edge) hk_require_rows(context, messages.edge, in_layout->edges, "edges");
    if (has_x && has_edge) require_broadcast(context, messages.x, messages.edge);

    const hk_dtype dtype = result_dtype(messages, reduction);
    const hk_array values = has_x ? messages.x : messages.edge;
    hk_shape shape = values.shape;
    shape.sizes[0] = in_layout->rows;
    hk_array out = hk_new_shaped(context, dtype, shape);
    if (out.size == 0) return out;

    const hk_ints edge_index = messages.edge_is_in_layout_order ? (hk_ints){} : in_layout->edge_ids;
    hk_reduce_job job = {.offsets = in_layout->offsets,
                         .rows = in_layout->rows,
                         .edges = in_layout->edges,
                         .op = messages.op,
                         .reduction = reduction,
                         .out = out.data};
    job.values = operand_of(context, values, dtype, has_x ? hk_int32s(in_layout->neighbors) : edge_index);
    if (has_x && has_edge)
        job.factors = operand_of(context, messages.edge, factor_dtype(messages.edge.dtype, dtype), edge_index);
    HK_KERNEL(context, reduce, &job);
    return out;
}
