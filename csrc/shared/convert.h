// Copying a strided array to a contiguous one, of the same dtype or another.
#pragma once

#include "shared/dtype.h"

constexpr int HK_MAX_DIMS = 16;

typedef struct {
    const void *source;
    void *target;
    hk_dtype from, to; // Never a float to an integer.
    int ndim;          // At least 1.
    int64_t count;
    int64_t shape[HK_MAX_DIMS + 1], strides[HK_MAX_DIMS + 1]; // In elements.
} hk_convert_job;

// Where element `i` of the target is in the source.
HK_INLINE int64_t hk_convert_offset(const hk_convert_job *job, int64_t i) {
    int64_t offset = 0;
    for (int axis = job->ndim - 1; axis > 0; axis--) {
        offset += i % job->shape[axis] * job->strides[axis];
        i /= job->shape[axis];
    }
    return offset + i * job->strides[0];
}

HK_INLINE void hk_convert_one(void *target, hk_dtype to, int64_t i, const void *source, hk_dtype from, int64_t offset) {
    if (hk_is_float(to)) hk_write_double(target, to, i, hk_read_double(source, from, offset));
    else hk_write_integer(target, to, i, hk_read_integer(source, from, offset));
}
