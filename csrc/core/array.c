#include "core/array.h"

#include <stdckdint.h>
#include <stdio.h>

int64_t hk_row_size(hk_array array) {
    int64_t size = 1;
    for (int axis = 1; axis < array.shape.ndim; axis++)
        if (ckd_mul(&size, size, array.shape.sizes[axis])) return INT64_MAX; // Only an empty array can.
    return size;
}

const char *hk_dtype_name(hk_dtype dtype) {
    static const char *const names[HK_DTYPE_COUNT] = {
        [HK_NO_DTYPE] = "none",   [HK_BOOL] = "bool",       [HK_INT8] = "int8",       [HK_INT16] = "int16",
        [HK_INT32] = "int32",     [HK_INT64] = "int64",     [HK_UINT8] = "uint8",     [HK_UINT16] = "uint16",
        [HK_UINT32] = "uint32",   [HK_UINT64] = "uint64",   [HK_FLOAT16] = "float16", [HK_BFLOAT16] = "bfloat16",
        [HK_FLOAT32] = "float32", [HK_FLOAT64] = "float64",
    };
    return names[dtype];
}

hk_text hk_shape_text(hk_shape shape) {
    hk_text out = {"["};
    size_t used = 1;
    for (int axis = 0; axis < shape.ndim && used < sizeof out.text; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%ld", axis ? ", " : "", shape.sizes[axis]);
    if (used + 1 < sizeof out.text) out.text[used] = ']';
    return out;
}
