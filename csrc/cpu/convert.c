// Copies a strided array to a contiguous one, a run along the last axis at a time. The common
// pairs of dtypes get loops of their own, which the compiler vectorises.
#include "cpu/kernels.h"

HK_INLINE void convert_run(void *target, hk_dtype to, const void *source, hk_dtype from, int64_t stride,
                           int64_t count) {
    for (int64_t i = 0; i < count; i++) hk_convert_one(target, to, i, source, from, i * stride);
}

#define IF_PAIR(FROM, TO) \
    if (job->from == (FROM) && job->to == (TO)) convert_run(target, TO, source, FROM, stride, count)

static void convert_any_run(const hk_convert_job *job, void *target, const void *source, int64_t stride,
                            int64_t count) {
    if (job->from == job->to && stride == 1) memcpy(target, source, (size_t)(count * hk_item_size(job->to)));
    else IF_PAIR(HK_INT16, HK_INT16);
    else IF_PAIR(HK_INT32, HK_INT32); else IF_PAIR(HK_INT64, HK_INT64);
    else IF_PAIR(HK_INT32, HK_INT64); else IF_PAIR(HK_UINT32, HK_INT64);
    else IF_PAIR(HK_INT64, HK_INT32); else IF_PAIR(HK_FLOAT32, HK_FLOAT64);
    else IF_PAIR(HK_BFLOAT16, HK_FLOAT32); else convert_run(target, job->to, source, job->from, stride, count);
}

static void convert_task(const void *state, int64_t begin, int64_t end, int) {
    const hk_convert_job *job = state;
    int64_t run = job->shape[job->ndim - 1];
    while (begin < end) {
        int64_t count = hk_min(run - begin % run, end - begin);
        const char *source = (const char *)job->source + hk_convert_offset(job, begin) * hk_item_size(job->from);
        convert_any_run(job, (char *)job->target + begin * hk_item_size(job->to), source, job->strides[job->ndim - 1],
                        count);
        begin += count;
    }
}

void HK_CPU_KERNEL(convert)(hk_context *context, const hk_convert_job *job) {
    hk_parallel_for(context, job->count, 16 * HK_GRAIN / hk_item_size(job->to), convert_task, job);
}
