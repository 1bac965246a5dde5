// The CPU's table, and its schedules for the element steps of shared/steps.h.
// Each task copies its arguments, so that the compiler knows that no store changes them.
#include "cpu/kernels.h"

#define DEFINE_MAP(name) \
    static void name##_task(const void *state, int64_t begin, int64_t end, int) { \
        const hk_##name##_args args = *(const hk_##name##_args *)state; \
        for (int64_t i = begin; i < end; i++) hk_##name##_at(&args, i); \
    } \
    static void run_##name(hk_context *context, const hk_##name##_args *args, int64_t count) { \
        hk_parallel_for(context, count, HK_GRAIN, name##_task, args); \
    }

typedef struct {
    const void *args;
    hk_selection selection;
} select_state;

#define DEFINE_SELECT(name) \
    static void name##_task(const void *state, int64_t begin, int64_t end, int) { \
        const hk_##name##_args args = *(const hk_##name##_args *)((const select_state *)state)->args; \
        const hk_selection selection = ((const select_state *)state)->selection; \
        for (int64_t tile = begin / HK_SELECT_TILE; begin < end; tile++, begin += HK_SELECT_TILE) { \
            int64_t count = hk_min(HK_SELECT_TILE, end - begin), \
                    slot = selection.emit ? selection.tile_slots[tile] : 0; \
            bool kept[HK_SELECT_TILE]; \
            for (int64_t i = 0; i < count; i++) kept[i] = hk_##name##_keeps(&args, begin + i); \
            if (!selection.emit) selection.tile_slots[tile] = count_true(kept, count); \
            else \
                for (int64_t i = 0; i < count; slot += kept[i++]) hk_##name##_at(&args, begin + i, slot, kept[i]); \
        } \
    } \
    static void run_##name(hk_context *context, const hk_##name##_args *args, hk_selection selection) { \
        hk_parallel_for(context, selection.count, HK_GRAIN, name##_task, &(select_state){args, selection}); \
    }

typedef struct {
    const void *args;
    hk_expansion expansion;
} expand_state;

#define DEFINE_EXPAND(name) \
    static void name##_task(const void *state, int64_t begin, int64_t end, int) { \
        const hk_##name##_args args = *(const hk_##name##_args *)((const expand_state *)state)->args; \
        const hk_expansion plan = ((const expand_state *)state)->expansion; \
        for (int64_t segment = hk_segment_of(plan.offsets, hk_span_of(0, plan.segments), begin); begin < end; \
             segment++) { \
            int64_t stop = hk_min(hk_at(plan.offsets, segment + 1), end), opened = hk_##name##_open(&args, segment); \
            for (; begin < stop; begin++) hk_##name##_at(&args, opened, begin); \
        } \
    } \
    static void run_##name(hk_context *context, const hk_##name##_args *args, hk_expansion expansion) { \
        hk_parallel_for(context, expansion.count, HK_GRAIN, name##_task, &(expand_state){args, expansion}); \
    }

static int count_true(const bool *flags, int64_t count) {
    int total = 0;
    for (int64_t i = 0; i < count; i++) total += flags[i];
    return total;
}

HK_MAP_STEPS(DEFINE_MAP)
HK_SELECT_STEPS(DEFINE_SELECT)
HK_EXPAND_STEPS(DEFINE_EXPAND)

static void copy(hk_context *context, void *target, int, const void *source, int64_t bytes) {
    HK_CPU_KERNEL(convert)(context, &(hk_convert_job){source, target, HK_UINT8, HK_UINT8, 1, bytes, {bytes}, {1}});
}

#define KERNEL_ENTRY(name, job) .name = HK_CPU_KERNEL(name),
#define STEP_ENTRY(name) .name = run_##name,

// clang-format off
const hk_backend HK_CPU_KERNEL(backend) = {
    .copy = copy,
    HK_KERNELS(KERNEL_ENTRY)
    HK_MAP_STEPS(STEP_ENTRY)
    HK_SELECT_STEPS(STEP_ENTRY)
    HK_EXPAND_STEPS(STEP_ENTRY)
};
// clang-format on
