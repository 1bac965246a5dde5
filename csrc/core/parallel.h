// All CPU threading. Tasks are handed out as threads come free, and Ctrl-C is seen between them.
#pragma once

#include "core/context.h"

// Runs elements [begin, end) on the thread numbered `thread`.
typedef void hk_task(const void *state, int64_t begin, int64_t end, int thread);

// Cuts [0, count) at the multiples of `grain`. A single task runs inline.
void hk_parallel_for(hk_context *, int64_t count, int64_t grain, hk_task *, const void *state);

// An upper bound on `thread`, exclusive.
int hk_thread_count(hk_context *);

// Whether the call has failed or been interrupted. A task that can run long asks every few
// milliseconds.
bool hk_should_stop(hk_context *, int thread);
