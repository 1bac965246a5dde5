// Making and describing arrays.
#pragma once

#include "core/context.h"
#include "shared/ints.h"

static inline bool hk_has(hk_array array) { return array.dtype != HK_NO_DTYPE; }

[[nodiscard]] static inline hk_array hk_new(hk_context *context, hk_dtype dtype, int64_t count) {
    return hk_new_shaped(context, dtype, (hk_shape){1, {count}});
}

// A vector in scratch memory.
[[nodiscard]] static inline hk_array hk_temporary(hk_context *context, hk_dtype dtype, int64_t count) {
    return (hk_array){
        .data = hk_scratch(context, count, hk_item_size(dtype)), .dtype = dtype, .shape = {1, {count}}, .size = count};
}

// For an array of 32 or 64-bit elements.
static inline hk_ints hk_ints_of(hk_array array) {
    return (hk_ints){array.data, hk_item_size(array.dtype) == 8, array.dtype == HK_UINT32 ? (int64_t)UINT32_MAX : -1};
}

// The elements in one entry of the first axis.
int64_t hk_row_size(hk_array);

const char *hk_dtype_name(hk_dtype);

// A short string by value, for use in a message.
typedef struct {
    char text[96];
} hk_text;

hk_text hk_shape_text(hk_shape);
