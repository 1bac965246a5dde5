// Stands in for cuda/ in a CPU build. No call gets past `enter`, so the rest is never needed.
#include "core/gpu.h"

#include <stdio.h>

static const char REASON[] = "hopkit was built without CUDA; install it again with nvcc on the PATH";

static int count(int *current) { return *current = 0; }

static void describe(char *text, size_t size) { (void)snprintf(text, size, "%s", REASON); }

static void enter(hk_context *context) { hk_fail(context, HK_RUNTIME_ERROR, "no GPU can be used: %s", REASON); }

const hk_gpu_runtime hk_gpu = {.count = count, .describe = describe, .enter = enter};
