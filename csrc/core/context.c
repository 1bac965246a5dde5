#include "core/context.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

hk_switch_set hk_switches;

struct hk_block {
    hk_block *next;
};

constexpr int64_t CACHE_LINE = 64;
constexpr int64_t HUGE_PAGE = 2 << 20;

void hk_fail(hk_context *context, hk_status status, const char *format, ...) {
    if (!hk_ok(context)) return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
    __atomic_store_n(&context->status, status, __ATOMIC_RELAXED);
}

// Small pages cost a fault every 4 KiB, and a TLB miss at almost every random access.
static void ask_for_huge_pages(void *data, int64_t bytes) {
    if (bytes < 2 * HUGE_PAGE) return;
    uintptr_t skipped = -(uintptr_t)data % (uintptr_t)getpagesize();
    madvise((char *)data + skipped, (size_t)bytes - skipped, MADV_HUGEPAGE);
}

// The size in bytes, or -1 if the allocation must not be made.
static int64_t plan_allocation(hk_context *context, hk_shape shape, int64_t item_size) {
    int64_t bytes = item_size;
    bool overflows = false;
    for (int axis = 0; axis < shape.ndim; axis++) overflows |= ckd_mul(&bytes, bytes, shape.sizes[axis]);
    if (overflows || bytes > (int64_t)1 << 56)
        hk_fail(context, HK_MEMORY_ERROR, "this call needs an array of more than 2^56 bytes");
    if (hk_switches.failing_allocation && --hk_switches.failing_allocation == 0)
        hk_fail(context, HK_MEMORY_ERROR, "an allocation was made to fail");
    return hk_ok(context) ? bytes : -1;
}

hk_array hk_new_shaped(hk_context *context, hk_dtype dtype, hk_shape shape) {
    hk_array array = {.dtype = dtype, .shape = shape};
    int64_t bytes = plan_allocation(context, shape, hk_item_size(dtype));
    if (bytes < 0) return array;
    array.size = bytes / hk_item_size(dtype);
    context->host->allocate(context, &array);
    if (array.data && context->device == HK_CPU) ask_for_huge_pages(array.data, bytes);
    return array;
}

void *hk_host_scratch(hk_context *context, int64_t count, int64_t item_size) {
    int64_t bytes = plan_allocation(context, (hk_shape){1, {count}}, item_size);
    if (bytes < 0) return nullptr;
    hk_block *block = malloc((size_t)(bytes + CACHE_LINE));
    if (!block) {
        hk_fail(context, HK_MEMORY_ERROR, "cannot allocate %ld bytes of scratch memory", bytes);
        return nullptr;
    }
    ask_for_huge_pages(block, bytes);
    block->next = context->blocks;
    context->blocks = block;
    return (char *)block + CACHE_LINE - (uintptr_t)block % CACHE_LINE;
}

void *hk_scratch(hk_context *context, int64_t count, int64_t item_size) {
    if (context->device == HK_CPU) return hk_host_scratch(context, count, item_size);
    return hk_new_shaped(context, HK_UINT8, (hk_shape){2, {count, item_size}}).data;
}

void hk_free_scratch(hk_context *context) {
    while (context->blocks) {
        hk_block *block = context->blocks;
        context->blocks = block->next;
        free(block);
    }
}
