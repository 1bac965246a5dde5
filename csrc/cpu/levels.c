// Topological levels by Kahn's method. The queue shows which rows come next, so they are
// prefetched. It runs on one thread, as a plain decrement is several times cheaper than an atomic
// one, and a deep graph has little to share.
#include "cpu/kernels.h"

static void count_in_edges(hk_context *context, const hk_layout *layout, int64_t *waiting) {
    memset(waiting, 0, (size_t)layout->rows * sizeof *waiting);
    for (int64_t begin = 0; begin < layout->edges && !hk_should_stop(context, 0); begin += HK_GRAIN)
        for (int64_t i = begin, end = hk_min(begin + HK_GRAIN, layout->edges); i < end; i++)
            waiting[layout->neighbors[i]]++;
}

void HK_CPU_KERNEL(levels)(hk_context *context, const hk_levels_job *job) {
    const hk_layout layout = job->layout;
    int64_t *waiting = hk_scratch(context, layout.rows, sizeof(int64_t));
    int32_t *queue = hk_scratch(context, layout.rows + 1, sizeof(int32_t));
    if (!hk_ok(context)) return;
    count_in_edges(context, &layout, waiting);

    int64_t queued = 0;
    for (int32_t node = 0; node < layout.rows; node++) {
        job->levels[node] = -1;
        queue[queued] = node;
        queued += waiting[node] == 0;
    }
    int32_t level = 0;
    for (int64_t next = 0, level_end = queued, work = 0; next < queued; next++) {
        if (next == level_end) {
            level++;
            level_end = queued;
        }
        hk_prefetch(&layout.offsets[queue[hk_min(next + 16, queued - 1)]]);
        hk_prefetch(&layout.neighbors[layout.offsets[queue[hk_min(next + 8, queued - 1)]]]);
        job->levels[queue[next]] = level;
        hk_span row = hk_row(&layout, queue[next]);
        for (int64_t position = row.first; position < row.end; position++) {
            int32_t neighbor = layout.neighbors[position];
            queue[queued] = neighbor;
            queued += --waiting[neighbor] == 0;
        }
        if ((work += hk_length(row) + 1) < HK_GRAIN) continue;
        if (hk_should_stop(context, 0)) return;
        work = 0;
    }
}
