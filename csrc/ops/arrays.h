// Moving data, and running element steps, on either device.
#pragma once

#include "core/array.h"
#include "core/backend.h"

// An array as its owner holds it.
typedef struct {
    hk_array array;
    int64_t strides[HK_MAX_DIMS]; // In bytes.
} hk_strided;

bool hk_is_clean(const hk_strided *);
// A contiguous, aligned copy in scratch memory.
hk_array hk_cleaned(hk_context *, const hk_strided *);

// The array itself if it has that dtype, otherwise a copy in scratch memory.
hk_array hk_converted(hk_context *, hk_array, hk_dtype);
// A copy for the caller to keep.
hk_array hk_copy_as(hk_context *, hk_array, hk_dtype);
// The same with the rows in the order of `index`, which is checked already.
hk_array hk_copy_rows(hk_context *, hk_array, hk_ints index);

// Fails under CUDA graph capture.
void hk_require_waiting(hk_context *);
void hk_fetch(hk_context *, void *target, const void *source, int64_t bytes);
// Gives 0 once the call has failed.
int64_t hk_fetch_int(hk_context *, hk_ints, int64_t i);
// Host memory as scratch on the call's device.
const void *hk_upload(hk_context *, const void *source, int64_t bytes);

#define HK_MAP(context, name, count, ...) HK_KERNEL(context, name, &(hk_##name##_args){__VA_ARGS__}, count)
#define HK_EXPAND(context, name, expansion, ...) HK_KERNEL(context, name, &(hk_##name##_args){__VA_ARGS__}, expansion)

// Scratch integers that all hold `value`.
hk_array hk_filled(hk_context *, hk_dtype, int64_t count, int64_t value);

// A word in which a step notes the lowest position at fault, and what it holds if there is none.
constexpr int64_t HK_NO_FAULT = INT64_MAX;
int64_t *hk_new_fault(hk_context *);
int64_t hk_fetch_fault(hk_context *, const int64_t *);

// Turns `count` sizes, which have room for one more, into offsets.
void hk_accumulate(hk_context *, int64_t *sizes, int64_t count);
// The same, but waits and returns the total.
int64_t hk_sizes_to_offsets(hk_context *, int64_t *sizes, int64_t count);

// A selection runs twice. HK_COUNT gives the number kept, so that the outputs can be made and put
// into `args`; HK_KERNEL with the same name, args and selection then emits.
hk_selection hk_new_selection(hk_context *, int64_t count);
int64_t hk_total_selected(hk_context *, hk_selection *);
#define HK_COUNT(context, name, args, selection) \
    (HK_KERNEL(context, name, args, *(selection)), hk_total_selected(context, selection))
