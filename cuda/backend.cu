// The GPU's table, and its schedules for the element steps of shared/steps.h.
#include "launch.cuh"

namespace hk {
namespace {

template <class Step> __global__ void map_kernel(const __grid_constant__ typename Step::Args args, int64_t count) {
    HK_FOR_EACH (i, count) Step::at(&args, i);
}

// A warp takes a tile, and a vote gives each lane its slot.
template <class Step>
__global__ void select_kernel(const __grid_constant__ typename Step::Args args, hk_selection selection) {
    HK_FOR_EACH_WARP (tile, hk_ceil_div(selection.count, HK_SELECT_TILE)) {
        int64_t slot = selection.emit ? selection.tile_slots[tile] : 0;
        const int64_t end = hk_min((tile + 1) * HK_SELECT_TILE, selection.count);
        for (int64_t first = tile * HK_SELECT_TILE; first < end; first += WARP) {
            const int64_t i = first + lane_index();
            const bool kept = i < end && Step::keeps(&args, i);
            const unsigned votes = __ballot_sync(ALL_LANES, kept);
            if (selection.emit && i < end) Step::at(&args, i, slot + __popc(votes & ((1U << lane_index()) - 1)), kept);
            slot += __popc(votes);
        }
        if (!selection.emit && lane_index() == 0) selection.tile_slots[tile] = slot;
    }
}

// A warp takes a tile of positions, however they fall into segments. The segments of the tile's two
// ends leave each position a short search.
constexpr int64_t EXPAND_TILE = 512;

template <class Step>
__global__ void expand_kernel(const __grid_constant__ typename Step::Args args, hk_expansion plan) {
    HK_FOR_EACH_WARP (tile, hk_ceil_div(plan.count, EXPAND_TILE)) {
        const int64_t first = tile * EXPAND_TILE, end = hk_min(first + EXPAND_TILE, plan.count);
        const int64_t outer = hk_segment_of(plan.offsets, hk_span_of(0, plan.segments), lane_index() ? end - 1 : first);
        const int64_t lowest = __shfl_sync(ALL_LANES, outer, 0);
        const hk_span segments = {lowest, hk_max(__shfl_sync(ALL_LANES, outer, 1), lowest) + 1};
        for (int64_t position = first + lane_index(); position < end; position += WARP)
            Step::at(&args, Step::open(&args, hk_segment_of(plan.offsets, segments, position)), position);
    }
}

#define HK_FORWARD(name, part) \
    template <class... Rest> __device__ static auto part(const Args *args, Rest... rest) { \
        return hk_##name##_##part(args, rest...); \
    }
#define HK_STEP(name, parts) \
    struct name##_step { \
        using Args = hk_##name##_args; \
        HK_FORWARD(name, at) parts \
    };
#define HK_MAP_STEP(name) HK_STEP(name, )
#define HK_SELECT_STEP(name) HK_STEP(name, HK_FORWARD(name, keeps))
#define HK_EXPAND_STEP(name) HK_STEP(name, HK_FORWARD(name, open))

HK_MAP_STEPS(HK_MAP_STEP)
HK_SELECT_STEPS(HK_SELECT_STEP)
HK_EXPAND_STEPS(HK_EXPAND_STEP)

template <class Step> void run_map(hk_context *context, const typename Step::Args *args, int64_t count) {
    launch_light(context, map_kernel<Step>, count, *args, count);
}

template <class Step> void run_select(hk_context *context, const typename Step::Args *args, hk_selection selection) {
    launch(context, select_kernel<Step>, hk_ceil_div(selection.count, HK_SELECT_TILE) * WARP, *args, selection);
}

template <class Step> void run_expand(hk_context *context, const typename Step::Args *args, hk_expansion plan) {
    launch(context, expand_kernel<Step>, hk_ceil_div(plan.count, EXPAND_TILE) * WARP, *args, plan);
}

} // namespace

#define HK_KERNEL_ENTRY(name, job) name,
#define HK_MAP_ENTRY(name) run_map<name##_step>,
#define HK_SELECT_ENTRY(name) run_select<name##_step>,
#define HK_EXPAND_ENTRY(name) run_expand<name##_step>,

// clang-format off
const hk_backend backend = {
    copy,
    HK_KERNELS(HK_KERNEL_ENTRY)
    HK_MAP_STEPS(HK_MAP_ENTRY)
    HK_SELECT_STEPS(HK_SELECT_ENTRY)
    HK_EXPAND_STEPS(HK_EXPAND_ENTRY)
};
// clang-format on

} // namespace hk
