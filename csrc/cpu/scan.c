// Exclusive running sums in place: each block's total, then each block from its own start.
#include "cpu/kernels.h"

constexpr int64_t BLOCK = 4 * HK_GRAIN;

typedef struct {
    uint64_t *values, *block_starts;
} scan_state;

static void scan_from(uint64_t *values, int64_t count, uint64_t sum) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t value = values[i];
        values[i] = sum;
        sum += value;
    }
}

static void total_task(const void *state, int64_t begin, int64_t end, int) {
    const scan_state *scan = state;
    uint64_t sum = 0;
    for (int64_t i = begin; i < end; i++) sum += scan->values[i];
    scan->block_starts[begin / BLOCK] = sum;
}

static void scan_task(const void *state, int64_t begin, int64_t end, int) {
    const scan_state *scan = state;
    scan_from(scan->values + begin, end - begin, scan->block_starts[begin / BLOCK]);
}

void HK_CPU_KERNEL(scan)(hk_context *context, const hk_scan_job *job) {
    scan_state state = {.values = (uint64_t *)job->values};
    if (job->count <= BLOCK) {
        scan_from(state.values, job->count, 0);
        return;
    }
    int64_t blocks = hk_ceil_div(job->count, BLOCK);
    state.block_starts = hk_scratch(context, blocks, sizeof(uint64_t));
    hk_parallel_for(context, job->count, BLOCK, total_task, &state);
    if (hk_ok(context)) scan_from(state.block_starts, blocks, 0);
    hk_parallel_for(context, job->count, BLOCK, scan_task, &state);
}
