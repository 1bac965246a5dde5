// Finds (row, column) pairs, a binary search to a thread.
#include "launch.cuh"

namespace hk {
namespace {

__global__ void find_kernel(const __grid_constant__ hk_find_job job) {
    HK_FOR_EACH (query, job.count) {
        const hk_span span = hk_find_span(&job, query);
        hk_find_answer(&job, query, span, hk_lower_bound(job.columns, span, hk_at(job.query_columns, query)));
    }
}

} // namespace

void find(hk_context *context, const hk_find_job *job) { launch(context, find_kernel, job->count, *job); }

} // namespace hk
