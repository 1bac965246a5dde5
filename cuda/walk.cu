// Random walks, a walk to a thread; the other warps hide a step's cache misses.
//
// First-order walks stay in step, so a warp collects several steps in shared memory and writes each
// walk's share as one run. In node2vec the number of attempts varies, so there a thread goes from
// attempt to attempt at its own pace instead of waiting at each step for its warp's unluckiest.
#include "launch.cuh"

namespace hk {
namespace {

constexpr int STAGED_STEPS = 16;

// Makes one attempt, and returns whether it was a step. A walk that has ended always steps.
template <bool biased, bool weighted>
__device__ __forceinline__ bool try_step(const hk_walk_job &job, hk_walker &walker) {
    constexpr hk_walk_mode mode = {biased, weighted};
    const hk_ints neighbors = hk_int32s(job.model.layout.neighbors);
    hk_attempt attempt = {};
    attempt.verdict = HK_STUCK;
    if (walker.node >= 0) {
        if (walker.attempt == 0) walker.edges = hk_row(&job.model.layout, walker.node);
        if (biased && hk_walker_needs_back(&job, &walker))
            walker.back = hk_lower_bound(neighbors, walker.edges, walker.previous);
        attempt = hk_propose(&job, mode, &walker,
                             hk_philox(job.seed, hk_walker_subject(&job, &walker), hk_walker_occasion(&walker)));
        if (attempt.verdict == HK_PROPOSED) {
            attempt.position = hk_edge_at_unit(weighted ? job.model.table : nullptr, attempt.among, attempt.target);
            hk_judge(&job, mode, &walker, &attempt);
        }
        if (biased && hk_awaits_search(&attempt))
            hk_settle(&job, &walker, &attempt, hk_lower_bound(neighbors, walker.previous_edges, attempt.node));
    }
    hk_walker_apply(&job, mode, &walker, &attempt);
    if (attempt.verdict == HK_REJECTED) return false;
    if (job.edges.data) hk_put(job.edges, walker.walk * job.length + walker.step - 1, hk_edge_taken(&job, &attempt));
    return true;
}

template <bool weighted>
__global__ void __launch_bounds__(BLOCK) first_order_kernel(const __grid_constant__ hk_walk_job job) {
    // The odd width puts each lane's row in a different bank.
    __shared__ int32_t staged[BLOCK][STAGED_STEPS + 1];
    const int warp_first = static_cast<int>(threadIdx.x) - lane_index();
    HK_FOR_EACH_WARP (group, hk_ceil_div(job.count, WARP)) {
        const int64_t first_walk = group * WARP;
        const int walks = static_cast<int>(hk_min(WARP, job.count - first_walk));
        hk_walker walker = hk_walker_begin(&job, first_walk + hk_min(lane_index(), walks - 1));
        for (int64_t first_slot = 0; first_slot <= job.length; first_slot += STAGED_STEPS) {
            const int slots = static_cast<int>(hk_min(STAGED_STEPS, job.length + 1 - first_slot));
            for (int slot = 0; slot < slots && lane_index() < walks;)
                if (first_slot + slot == 0 || try_step<false, weighted>(job, walker))
                    staged[threadIdx.x][slot++] = walker.node;
            __syncwarp();
            const int slot = lane_index() % STAGED_STEPS;
            for (int walk = lane_index() / STAGED_STEPS; walk < walks && slot < slots; walk += WARP / STAGED_STEPS)
                hk_put(job.nodes, (first_walk + walk) * (job.length + 1) + first_slot + slot,
                       staged[warp_first + walk][slot]);
            __syncwarp();
        }
    }
}

template <bool weighted>
__global__ void __launch_bounds__(BLOCK, 4) node2vec_kernel(const __grid_constant__ hk_walk_job job) {
    HK_FOR_EACH (walk, job.count) {
        hk_walker walker = hk_walker_begin(&job, walk);
        hk_put(job.nodes, walk * (job.length + 1), walker.node);
        while (walker.step < job.length)
            if (try_step<true, weighted>(job, walker))
                hk_put(job.nodes, walk * (job.length + 1) + walker.step, walker.node);
    }
}

} // namespace

void walk(hk_context *context, const hk_walk_job *job) {
    auto *kernel = job->model.table ? first_order_kernel<true> : first_order_kernel<false>;
    if (hk_is_biased(job)) kernel = job->model.table ? node2vec_kernel<true> : node2vec_kernel<false>;
    // Small blocks spread a small job over every multiprocessor.
    const int64_t block =
        hk_switch_or(hk_switches.walk_block, job->count < resident_threads(context) ? 2 * WARP : BLOCK);
    launch_blocks(context, kernel, job->count, static_cast<int>(block), *job);
}

} // namespace hk
