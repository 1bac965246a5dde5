#include "core/parallel.h"

#include <omp.h>
#include <sched.h>
#include <time.h>

// Looking for signals takes the GIL, which a busy Python thread gives up only every 5 ms.
constexpr int64_t SIGNAL_CHECK_INTERVAL_MS = 100;

int hk_thread_count(hk_context *context) {
    if (!context->threads) context->threads = hk_ok(context) ? context->host->thread_count(context) : 1;
    return context->threads;
}

bool hk_should_stop(hk_context *context, int thread) {
    if (thread == 0 && hk_ok(context)) {
        struct timespec time;
        clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
        int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
        if (now >= context->next_signal_check) {
            if (context->next_signal_check) context->host->check_signals(context);
            context->next_signal_check = now + SIGNAL_CHECK_INTERVAL_MS;
        }
    }
    return !hk_ok(context);
}

typedef struct {
    int64_t count, grain;
    hk_task *task;
    const void *state;
    int64_t next, busy_threads;
} task_queue;

static void drain(hk_context *context, task_queue *queue, int thread) {
    for (int64_t begin;
         (begin = hk_atomic_add(&queue->next, queue->grain)) < queue->count && !hk_should_stop(context, thread);)
        queue->task(queue->state, begin, hk_min(begin + queue->grain, queue->count), thread);
}

void hk_parallel_for(hk_context *context, int64_t count, int64_t grain, hk_task *task, const void *state) {
    if (count <= 0 || !hk_ok(context)) return;
    if (count <= grain) {
        task(state, 0, count, 0);
        return;
    }
    task_queue queue = {.count = count, .grain = grain, .task = task, .state = state};
    if (hk_thread_count(context) == 1) {
        drain(context, &queue, 0);
        return;
    }
    // Always the whole team: libgomp ends and restarts threads when a team changes size.
#pragma omp parallel num_threads(context->threads)
    {
        int thread = omp_get_thread_num();
        hk_atomic_add(&queue.busy_threads, 1);
        drain(context, &queue, thread);
        hk_atomic_add(&queue.busy_threads, -1);
        // Only the calling thread can see a signal, so it must not sleep in the closing barrier.
        while (thread == 0 && hk_atomic_load(&queue.busy_threads) && !hk_should_stop(context, 0)) sched_yield();
    }
}
