// Bindings that copy, move and inspect plain arrays.
#include "python/call.h"

static hk_array copy_edge_values(hk_context *context, hk_array values, int64_t edges) {
    hk_require_rows(context, values, edges, "edges");
    return hk_copy_as(context, values, values.dtype);
}

HK_BINDING(keep_edge_values) {
    HK_BEGIN(call);
    hk_array values = hk_take_array(&call, "values", HK_ANY_ARRAY);
    int64_t edges = hk_take_count(&call, "num_edges");
    HK_RUN(&call, copy, copy_edge_values, values, edges);
    hk_give_kept(&call, &copy, 1);
    return hk_return(&call);
}

static hk_array copy_in_layout_order(hk_context *context, const hk_layout *layout, hk_array values) {
    hk_require_rows(context, values, layout->edges, "edges");
    return hk_copy_rows(context, values, layout->edge_ids);
}

HK_BINDING(keep_in_layout_order) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_array values = hk_take_array(&call, "edge", HK_FEATURES);
    HK_RUN(&call, copy, copy_in_layout_order, &layout, values);
    hk_give_kept(&call, &copy, 1);
    return hk_return(&call);
}

HK_BINDING(widen) {
    HK_BEGIN(call);
    hk_array ids = hk_take_ids(&call, "ids");
    HK_RUN(&call, copy, hk_copy_as, ids, HK_INT64);
    hk_give(&call, copy);
    return hk_return(&call);
}

HK_BINDING(extremes) {
    HK_BEGIN(call);
    hk_array ids = hk_take_array(&call, "ids", HK_IDS);
    HK_RUN(&call, facts, hk_survey_one, hk_survey_of(ids));
    hk_give_int(&call, facts.first.lowest);
    hk_give_int(&call, facts.first.highest);
    return hk_return(&call);
}

// A copy for another place. The call that allocates it is inside the call that reads the source,
// and whichever is on a GPU does the copying.
HK_BINDING(transfer) {
    HK_BEGIN(call);
    hk_array source = hk_take_array(&call, "array", HK_ANY_ARRAY);
    PyObject *target_place = hk_take_object(&call);
    if (!hk_ok(&call.context)) return hk_return(&call);
    hk_wait(&call);

    hk_call target [[gnu::cleanup(hk_call_release)]] = hk_call_begin(&target_place, 1);
    hk_array copy = hk_new_shaped(&target.context, source.dtype, source.shape);
    if (!hk_ok(&target.context)) return hk_return(&target);
    hk_call *copier = target.entered ? &target : &call;
    hk_require_waiting(&copier->context);
    hk_release_gil(copier);
    HK_KERNEL(&copier->context, copy, copy.data, target.context.device, source.data,
              source.size * hk_item_size(source.dtype));
    hk_retake_gil(copier);
    // The caller may change or free the source at once.
    copier->waits_at_end = true;
    if (hk_ok(&copier->context)) hk_give_object(copier, Py_NewRef((PyObject *)copy.owner));
    return hk_return(copier);
}

PyMethodDef hk_array_methods[] = {
    HK_METHOD(keep_edge_values),
    HK_METHOD(keep_in_layout_order),
    HK_METHOD(widen),
    HK_METHOD(extremes),
    HK_METHOD(transfer),
    {},
};
