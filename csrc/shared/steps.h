// Light operations are written once, as what happens to one element. Each device runs them with
// one of three schedules. A step `name` has its arguments in `hk_name_args`, and:
//
//   map     hk_name_at(args, i) for every i.
//   select  hk_name_keeps(args, i) says what is kept. Then hk_name_at(args, i, slot, kept) for
//           every i, where `slot` counts the kept elements before i.
//   expand  hk_name_at(args, state, position) for every position of every segment, where `state`
//           is hk_name_open(args, segment).
#pragma once

#include "shared/array_steps.h"
#include "shared/graph_steps.h"
#include "shared/relabel_steps.h"
#include "shared/sparse_steps.h"
#include "shared/walk.h"
#include "shared/weights.h"

// clang-format off
#define HK_MAP_STEPS(X) \
    X(fill) X(first_outside) X(first_descent) X(gather) X(gather_rows) \
    X(row_length) X(quarantine) \
    X(copy_edge) X(mark_loop) X(number_node) X(find_repeat) X(blocked_by) \
    X(claim_slot) X(rank_slot) \
    X(gather_weight) X(shuffled_start)

#define HK_SELECT_STEPS(X) X(unique_pair) X(non_loop) X(missing_loop) X(induced) X(used_slot)

#define HK_EXPAND_STEPS(X) X(row_of) X(slice) X(join) X(audit) X(heaviest) X(quantize)
// clang-format on

// A selection counts what each tile keeps, and emits once those counts have been summed.
constexpr int64_t HK_SELECT_TILE = 1024;

typedef struct {
    int64_t count;
    int64_t *tile_slots;
    bool emit;
} hk_selection;

typedef struct {
    hk_ints offsets;
    int64_t segments, count;
} hk_expansion;
