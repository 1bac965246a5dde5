// Copies a strided array to a contiguous one, an element to a thread.
#include "launch.cuh"

namespace hk {
namespace {

__global__ void convert_kernel(const __grid_constant__ hk_convert_job job) {
    HK_FOR_EACH (i, job.count) hk_convert_one(job.target, job.to, i, job.source, job.from, hk_convert_offset(&job, i));
}

} // namespace

void convert(hk_context *context, const hk_convert_job *job) {
    if (job->from == job->to && job->ndim == 1 && job->strides[0] == 1)
        copy(context, job->target, context->device, job->source, job->count * hk_item_size(job->to));
    else launch_light(context, convert_kernel, job->count, *job);
}

} // namespace hk
