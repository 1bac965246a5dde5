#include "ops/arrays.h"

// The integers that carry a dtype's bits unchanged.
static hk_dtype words_of(hk_dtype dtype) {
    static const hk_dtype by_size[] = {[1] = HK_INT8, [2] = HK_INT16, [4] = HK_INT32, [8] = HK_INT64};
    return by_size[hk_item_size(dtype)];
}

static bool is_aligned(const hk_strided *view) {
    uintptr_t addresses = (uintptr_t)view->array.data;
    for (int axis = 0; axis < view->array.shape.ndim; axis++)
        if (view->array.shape.sizes[axis] > 1) addresses |= (uintptr_t)view->strides[axis];
    return addresses % (uintptr_t)hk_item_size(view->array.dtype) == 0;
}

bool hk_is_clean(const hk_strided *view) {
    if (view->array.size == 0) return true;
    int64_t stride = hk_item_size(view->array.dtype);
    for (int axis = view->array.shape.ndim - 1; axis >= 0; stride *= view->array.shape.sizes[axis--])
        if (view->array.shape.sizes[axis] > 1 && view->strides[axis] != stride) return false;
    return is_aligned(view);
}

// An axis that continues the one before it is merged into that, which makes longer runs.
static void append_axis(hk_convert_job *job, int64_t size, int64_t stride) {
    if (size == 1) return;
    if (job->ndim && job->strides[job->ndim - 1] == size * stride) size *= job->shape[--job->ndim];
    job->shape[job->ndim] = size;
    job->strides[job->ndim++] = stride;
}

static hk_array scratch_like(hk_context *context, hk_array array, hk_dtype dtype) {
    array.data = hk_scratch(context, array.size, hk_item_size(dtype));
    array.dtype = dtype;
    array.owner = nullptr;
    return array;
}

hk_array hk_cleaned(hk_context *context, const hk_strided *view) {
    hk_array clean = scratch_like(context, view->array, view->array.dtype);
    if (!hk_ok(context)) return clean;
    hk_dtype words = is_aligned(view) ? words_of(clean.dtype) : HK_INT8;
    int64_t words_per_item = hk_item_size(clean.dtype) / hk_item_size(words);
    hk_convert_job job = {view->array.data, clean.data, words, words, .count = clean.size * words_per_item};
    for (int axis = 0; axis < clean.shape.ndim; axis++)
        append_axis(&job, clean.shape.sizes[axis], view->strides[axis] / hk_item_size(words));
    append_axis(&job, words_per_item, 1);
    HK_KERNEL(context, convert, &job);
    return clean;
}

static hk_array convert_into(hk_context *context, hk_array target, hk_array source) {
    hk_convert_job job = {source.data, target.data, source.dtype, target.dtype, 1, source.size, {source.size}, {1}};
    if (job.from == job.to) job.from = job.to = words_of(job.to);
    HK_KERNEL(context, convert, &job);
    return target;
}

hk_array hk_converted(hk_context *context, hk_array array, hk_dtype dtype) {
    return array.dtype == dtype ? array : convert_into(context, scratch_like(context, array, dtype), array);
}

hk_array hk_copy_as(hk_context *context, hk_array array, hk_dtype dtype) {
    return convert_into(context, hk_new_shaped(context, dtype, array.shape), array);
}

hk_array hk_copy_rows(hk_context *context, hk_array array, hk_ints index) {
    hk_array out = hk_new_shaped(context, array.dtype, array.shape);
    HK_MAP(context, gather_rows, out.size, array.data, words_of(array.dtype), hk_row_size(array), index, out.data);
    return out;
}

void hk_require_waiting(hk_context *context) {
    if (context->capturing)
        hk_fail(context, HK_RUNTIME_ERROR,
                "this call has to exchange data with the host, so a CUDA graph cannot capture it");
}

void hk_fetch(hk_context *context, void *target, const void *source, int64_t bytes) {
    hk_require_waiting(context);
    HK_KERNEL(context, copy, target, HK_CPU, source, bytes);
}

int64_t hk_fetch_int(hk_context *context, hk_ints ints, int64_t i) {
    if (!hk_ok(context)) return 0;
    union {
        int32_t narrow;
        int64_t wide;
    } value = {};
    int64_t size = ints.wide ? 8 : 4;
    hk_fetch(context, &value, (const char *)ints.data + i * size, size);
    return ints.wide ? value.wide : value.narrow & ints.mask;
}

const void *hk_upload(hk_context *context, const void *source, int64_t bytes) {
    if (context->device == HK_CPU) return source;
    hk_require_waiting(context);
    void *target = hk_scratch(context, bytes, 1);
    HK_KERNEL(context, copy, target, context->device, source, bytes);
    return target;
}

hk_array hk_filled(hk_context *context, hk_dtype dtype, int64_t count, int64_t value) {
    hk_array array = hk_temporary(context, dtype, count);
    HK_MAP(context, fill, count, .out = hk_ints_of(array), .first = value);
    return array;
}

int64_t *hk_new_fault(hk_context *context) { return hk_filled(context, HK_INT64, 1, HK_NO_FAULT).data; }

int64_t hk_fetch_fault(hk_context *context, const int64_t *fault) {
    int64_t position = hk_fetch_int(context, hk_int64s(fault), 0);
    return hk_ok(context) ? position : HK_NO_FAULT;
}

void hk_accumulate(hk_context *context, int64_t *sizes, int64_t count) {
    // An exclusive sum never uses its last input, but it does read it.
    HK_MAP(context, fill, 1, .out = hk_int64s(sizes + count));
    HK_KERNEL(context, scan, &(hk_scan_job){sizes, count + 1});
}

int64_t hk_sizes_to_offsets(hk_context *context, int64_t *sizes, int64_t count) {
    hk_accumulate(context, sizes, count);
    return hk_fetch_int(context, hk_int64s(sizes), count);
}

hk_selection hk_new_selection(hk_context *context, int64_t count) {
    return (hk_selection){.count = count,
                          .tile_slots = hk_scratch(context, hk_ceil_div(count, HK_SELECT_TILE) + 1, sizeof(int64_t))};
}

int64_t hk_total_selected(hk_context *context, hk_selection *selection) {
    selection->emit = true;
    return hk_sizes_to_offsets(context, selection->tile_slots, hk_ceil_div(selection->count, HK_SELECT_TILE));
}
