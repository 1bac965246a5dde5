// Finds (row, column) pairs, a batch of binary searches at a time.
#include "cpu/kernels.h"
#include "cpu/search.h"

static void find_task(const void *state, int64_t begin, int64_t end, int) {
    const hk_find_job job = *(const hk_find_job *)state;
    hk_searches searches;
    hk_span spans[HK_SEARCH_BATCH];
    searches.count = 0;
    for (; begin < end; begin += HK_SEARCH_BATCH) {
        int count = (int)hk_min(HK_SEARCH_BATCH, end - begin);
        for (int i = 0; i < count; i++) {
            spans[i] = hk_find_span(&job, begin + i);
            hk_add_search(&searches, job.columns, i, hk_probe_for(spans[i], hk_at(job.query_columns, begin + i)));
        }
        hk_finish_searches(&searches, job.columns);
        if (job.permutation.data)
            for (int i = 0; i < count; i++) hk_prefetch_at(job.permutation, searches.probes[i].first);
        for (int i = 0; i < count; i++) hk_find_answer(&job, begin + i, spans[i], searches.probes[i].first);
    }
}

void HK_CPU_KERNEL(find)(hk_context *context, const hk_find_job *job) {
    hk_parallel_for(context, job->count, HK_GRAIN / 16, find_task, job);
}
