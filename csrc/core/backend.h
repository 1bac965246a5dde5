// The table of kernels that each device supplies. The CPU has one table per instruction set.
#pragma once

#include "core/context.h"
#include "shared/reduce.h"
#include "shared/sort.h"
#include "shared/steps.h"
#include "shared/survey.h"
#include "shared/walk.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int64_t *values; // Replaced by their exclusive running sums, which may wrap.
    int64_t count;
} hk_scan_job;

constexpr int HK_MOST_SURVEYS = 3;

// Surveys that share one wait. `facts` is in host memory.
typedef struct {
    hk_survey_job jobs[HK_MOST_SURVEYS];
    int count;
    hk_facts *facts;
} hk_survey_batch;

// clang-format off
#define HK_KERNELS(X) \
    X(convert, hk_convert_job) X(survey, hk_survey_batch) X(scan, hk_scan_job) \
    X(sort, hk_sort_job) X(find, hk_find_job) X(levels, hk_levels_job) \
    X(walk, hk_walk_job) X(reduce, hk_reduce_job)
// clang-format on

#define HK_KERNEL_MEMBER(name, job) void (*name)(hk_context *, const job *);
#define HK_MAP_MEMBER(name) void (*name)(hk_context *, const hk_##name##_args *, int64_t count);
#define HK_SELECT_MEMBER(name) void (*name)(hk_context *, const hk_##name##_args *, hk_selection);
#define HK_EXPAND_MEMBER(name) void (*name)(hk_context *, const hk_##name##_args *, hk_expansion);

struct hk_backend {
    // Between the host and this device, or two devices. A copy to the host waits.
    void (*copy)(hk_context *, void *target, int target_device, const void *source, int64_t bytes);
    HK_KERNELS(HK_KERNEL_MEMBER)
    HK_MAP_STEPS(HK_MAP_MEMBER)
    HK_SELECT_STEPS(HK_SELECT_MEMBER)
    HK_EXPAND_STEPS(HK_EXPAND_MEMBER)
};

// Runs a kernel unless the call has failed.
#define HK_KERNEL(context, name, ...) (hk_ok(context) ? (context)->backend->name(context, __VA_ARGS__) : (void)0)

// The CPU's table for the best instruction set here, or for the one named by hk_use_instruction_set.
const hk_backend *hk_cpu_backend();
const char *hk_instruction_set();
[[nodiscard]] bool hk_use_instruction_set(const char *name);

#ifdef __cplusplus
}
#endif
