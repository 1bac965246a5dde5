// Bindings for hopkit.sparse and relabel.
#include "ops/relabel.h"
#include "python/call.h"

#include <stdio.h>

// Gives whichever of the three are present.
static PyObject *return_reordered(hk_call *call, hk_reordered out) {
    if (hk_has(out.first)) hk_give(call, out.first);
    if (hk_has(out.second)) hk_give(call, out.second);
    hk_give(call, out.permutation);
    return hk_return(call);
}

HK_BINDING(sort) {
    HK_BEGIN(call);
    hk_array keys = hk_take_ids(&call, "keys");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_sort_keys, keys);
    return return_reordered(&call, out);
}

HK_BINDING(coo_sort) {
    HK_BEGIN(call);
    hk_coo coo = hk_take_pairs(&call, "row", "col");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_coo_sort, coo);
    return return_reordered(&call, out);
}

HK_BINDING(coo_to_csr) {
    HK_BEGIN(call);
    hk_coo coo = hk_take_pairs(&call, "row", "col");
    hk_extent shape = hk_take_extent(&call, "shape");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_coo_to_csr, coo, shape);
    return return_reordered(&call, out);
}

HK_BINDING(csr_to_coo) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, coo, hk_csr_to_coo, csr);
    hk_give(&call, coo.row);
    hk_give(&call, coo.col);
    return hk_return(&call);
}

HK_BINDING(csr_sort) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_csr_sort, csr);
    return return_reordered(&call, out);
}

HK_BINDING(csr_transpose) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    hk_extent shape = hk_take_extent(&call, "shape");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, out, hk_csr_transpose, csr, shape);
    return return_reordered(&call, out);
}

HK_BINDING(csr_slice_rows) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    hk_array rows = hk_take_ids(&call, "rows");
    HK_RUN(&call, out, hk_csr_slice_rows, csr, rows);
    return return_reordered(&call, out);
}

HK_BINDING(csr_find) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    hk_coo queries = hk_take_pairs(&call, "row", "col");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, found, hk_csr_find, csr, queries);
    hk_give(&call, found);
    return hk_return(&call);
}

HK_BINDING(coalesce) {
    HK_BEGIN(call);
    hk_coo coo = hk_take_pairs(&call, "row", "col");
    hk_array values = hk_take_array(&call, "values", HK_FEATURES | HK_OPTIONAL);
    hk_reduction reduction = hk_take_reduction(&call);
    HK_RUN(&call, unique, hk_coalesce, coo, &values, reduction);
    hk_give(&call, unique.row);
    hk_give(&call, unique.col);
    hk_give(&call, values);
    return hk_return(&call);
}

HK_BINDING(coo_is_sorted) {
    HK_BEGIN(call);
    hk_coo coo = hk_take_pairs(&call, "row", "col");
    HK_RUN(&call, is_sorted, hk_coo_is_sorted, coo);
    hk_give_int(&call, is_sorted);
    return hk_return(&call);
}

HK_BINDING(csr_is_sorted) {
    HK_BEGIN(call);
    hk_csr csr = hk_take_csr(&call);
    HK_RUN(&call, is_sorted, hk_csr_is_sorted, csr);
    hk_give_int(&call, is_sorted);
    return hk_return(&call);
}

HK_BINDING(relabel) {
    HK_BEGIN(call);
    uint64_t salt = hk_take_seed(&call);
    int64_t given = call.count - call.taken;
    hk_array *arrays = hk_host_scratch(&call.context, given, sizeof(hk_array));
    hk_text *names = hk_host_scratch(&call.context, given, sizeof(hk_text));
    for (int64_t i = 0; i < given && hk_ok(&call.context); i++) {
        (void)snprintf(names[i].text, sizeof names[i].text, "id_arrays[%ld]", i);
        arrays[i] = hk_take_array(&call, names[i].text, HK_IDS);
    }
    HK_RUN(&call, labels, hk_relabel, arrays, given, salt);
    hk_give(&call, labels);
    for (int64_t i = 0; i < given && hk_ok(&call.context); i++) hk_give(&call, arrays[i]);
    return hk_return(&call);
}

PyMethodDef hk_sparse_methods[] = {
    HK_METHOD(sort),
    HK_METHOD(coo_sort),
    HK_METHOD(coo_to_csr),
    HK_METHOD(csr_to_coo),
    HK_METHOD(csr_sort),
    HK_METHOD(csr_transpose),
    HK_METHOD(csr_slice_rows),
    HK_METHOD(csr_find),
    HK_METHOD(coalesce),
    HK_METHOD(coo_is_sorted),
    HK_METHOD(csr_is_sorted),
    HK_METHOD(relabel),
    {},
};
