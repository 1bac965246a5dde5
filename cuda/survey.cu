// Finds the range and order of integer columns. Threads' findings are merged by warp, then by
// block, so that few atomics reach global memory, and a batch of surveys costs one wait.
#include "launch.cuh"

namespace hk {
namespace {

__device__ int64_t from_lane(int64_t value, int distance) { return __shfl_xor_sync(ALL_LANES, value, distance); }

__device__ void merge_lanes(hk_column_facts &facts, int distance) {
    facts.lowest = hk_min(facts.lowest, from_lane(facts.lowest, distance));
    facts.highest = hk_max(facts.highest, from_lane(facts.highest, distance));
    facts.descents += from_lane(facts.descents, distance);
    facts.pair_descents += from_lane(facts.pair_descents, distance);
}

__global__ void clear_kernel(hk_facts *facts, int count) {
    HK_FOR_EACH (i, count) facts[i] = hk_no_facts();
}

__global__ void survey_kernel(const __grid_constant__ hk_survey_job job, hk_facts *total) {
    __shared__ hk_facts block_facts;
    if (threadIdx.x == 0) block_facts = hk_no_facts();
    __syncthreads();

    hk_facts facts = hk_no_facts();
    HK_FOR_EACH (i, job.count) {
        hk_survey_element(&job, &facts, i, i - (i > 0));
        if (job.first_copy) hk_survey_copy(&job, i);
    }
    HK_FOR_EACH (row, job.rows) hk_survey_row(&job, &facts, row);

    for (int distance = WARP / 2; distance; distance /= 2) {
        merge_lanes(facts.first, distance);
        if (job.second.data) merge_lanes(facts.second, distance);
        if (job.rows) facts.descents_between_rows += from_lane(facts.descents_between_rows, distance);
    }
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
        if (threadIdx.x == warp * WARP) hk_merge_facts(&block_facts, &facts);
        __syncthreads();
    }
    if (threadIdx.x == 0) hk_merge_facts(total, &block_facts);
}

} // namespace

void survey(hk_context *context, const hk_survey_batch *batch) {
    auto *facts = scratch<hk_facts>(context, batch->count);
    launch_blocks(context, clear_kernel, batch->count, WARP, facts, batch->count);
    for (int i = 0; i < batch->count && hk_ok(context); i++) {
        const hk_survey_job &job = batch->jobs[i];
        const int64_t threads = hk_min(hk_ceil_div(hk_max(job.count, job.rows), 4), resident_threads(context));
        launch_blocks(context, survey_kernel, threads,
                      static_cast<int>(hk_min(hk_ceil_div(threads, WARP) * WARP, BLOCK)), job, facts + i);
    }
    if (hk_ok(context))
        copy(context, batch->facts, HK_CPU, facts, batch->count * static_cast<int64_t>(sizeof(hk_facts)));
}

} // namespace hk
