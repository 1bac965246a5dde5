// Topological levels by Kahn's method. The whole GPU takes a wide level. One block takes a run of
// narrow ones without returning to the host, so a deep graph does not cost a launch for each level.
#include "launch.cuh"

namespace hk {
namespace {

constexpr int64_t NARROW_LEVEL = 2048;

// The current level's nodes are queue[first, end), and the next level's follow up to `queued`.
struct Progress {
    int64_t first, end, queued, level;
};

struct Search {
    hk_levels_job job;
    int64_t *waiting;
    int32_t *queue;
    Progress *progress;
};

__device__ void enqueue(const Search &search, int64_t node, int64_t level) {
    search.job.levels[node] = static_cast<int32_t>(level);
    search.queue[hk_atomic_add(&search.progress->queued, 1)] = static_cast<int32_t>(node);
}

__global__ void count_kernel(Search search) {
    if (thread_index() == 0) *search.progress = {0, 0, 0, -1};
    HK_FOR_EACH (position, search.job.layout.edges)
        hk_atomic_add(&search.waiting[search.job.layout.neighbors[position]], 1);
}

__global__ void seed_kernel(Search search) {
    HK_FOR_EACH (node, search.job.layout.rows) {
        if (search.waiting[node]) search.job.levels[node] = -1;
        else enqueue(search, node, 0);
    }
}

// The threads are shared out among the level's nodes, so a lone hub gets them all.
__device__ void release_level(const Search &search, Progress now) {
    const int64_t nodes = now.end - now.first, team = hk_max(thread_count() / nodes, 8);
    HK_FOR_EACH (member, nodes * team) {
        const hk_span row = hk_row(&search.job.layout, search.queue[now.first + member / team]);
        for (int64_t position = row.first + member % team; position < row.end; position += team) {
            const int32_t neighbor = search.job.layout.neighbors[position];
            if (hk_atomic_add(&search.waiting[neighbor], -1) == 1) enqueue(search, neighbor, now.level + 1);
        }
    }
}

__global__ void wide_kernel(Search search, Progress now) { release_level(search, now); }

// Steps past the finished level, and goes on until one is wide or empty.
__global__ void narrow_kernel(Search search) {
    Progress now = *search.progress;
    while (true) {
        __syncthreads();
        const int64_t queued = hk_atomic_load(&search.progress->queued);
        now = {now.end, queued, queued, now.level + 1};
        __syncthreads();
        if (now.end == now.first || now.end - now.first > NARROW_LEVEL) break;
        release_level(search, now);
    }
    if (threadIdx.x == 0) *search.progress = now;
}

} // namespace

void levels(hk_context *context, const hk_levels_job *job) {
    const int64_t nodes = job->layout.rows;
    const Search search = {*job, scratch<int64_t>(context, nodes), scratch<int32_t>(context, nodes),
                           scratch<Progress>(context, 1)};
    const hk_fill_args zeros = {hk_int64s(search.waiting), 0, 0};
    HK_KERNEL(context, fill, &zeros, nodes);
    launch_light(context, count_kernel, job->layout.edges + 1, search);
    launch_light(context, seed_kernel, nodes, search);
    for (Progress now = {}; hk_ok(context);) {
        launch(context, narrow_kernel, BLOCK, search);
        copy(context, &now, HK_CPU, search.progress, sizeof now);
        if (now.end == now.first) break;
        launch(context, wide_kernel, resident_threads(context), search, now);
    }
}

} // namespace hk
