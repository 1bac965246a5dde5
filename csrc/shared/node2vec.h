// One node2vec step drawn directly, for when rejection sampling keeps failing.
//
// An edge goes back to the previous node, to a node near it, or far from it. Intersecting the two
// sorted neighbour lists gives the weight of each kind, at a cost that follows the shorter list.
// A kind is drawn, and a second pass finds the drawn edge within it.
#pragma once

#include "shared/random.h"
#include "shared/weights.h"

typedef enum : uint8_t { HK_BACK, HK_NEAR, HK_FAR, HK_KINDS } hk_edge_kind;

typedef struct {
    hk_layout layout;
    const int64_t *table; // Absent without weights.
    const void *weights;
    hk_dtype weight_dtype;
    double p, q;
} hk_node2vec;

HK_INLINE double hk_divisor(const hk_node2vec *model, int kind) {
    if (kind == HK_NEAR) return 1;
    return kind == HK_BACK ? model->p : model->q;
}

// Cuts a node's edges into runs of one kind.
typedef struct {
    hk_span rest, behind; // What is left of the node's edges, and of the previous node's.
    int64_t previous;
} hk_runs;

HK_INLINE hk_edge_kind hk_next_run(const hk_node2vec *model, hk_runs *runs, hk_span *run) {
    hk_ints neighbors = hk_int32s(model->layout.neighbors);
    int64_t node = hk_at(neighbors, runs->rest.first), stop = node + 1;
    runs->behind.first = hk_lower_bound(neighbors, runs->behind, node);
    int64_t next_near = hk_length(runs->behind) ? hk_at(neighbors, runs->behind.first) : INT32_MAX;
    hk_edge_kind kind = node == runs->previous ? HK_BACK : HK_NEAR;
    if (node != runs->previous && node != next_near) {
        kind = HK_FAR;
        stop = runs->previous > node ? hk_min(next_near, runs->previous) : next_near;
    }
    *run = hk_span_of(runs->rest.first, hk_lower_bound(neighbors, runs->rest, stop));
    runs->rest.first = run->end;
    return kind;
}

// The caller's own weight over its divisor, with an exponent that cannot overflow.
HK_INLINE hk_binary hk_true_weight(const hk_node2vec *model, int64_t position, hk_edge_kind kind) {
    double weight = hk_read_double(model->weights, model->weight_dtype, hk_permuted(model->layout.edge_ids, position));
    hk_binary none = {0, INT32_MIN / 2};
    if (weight == 0 || !hk_is_weight(weight)) return none;
    hk_binary above = hk_split_bits(hk_double_bits(weight));
    hk_binary below = hk_split_bits(hk_double_bits(hk_divisor(model, kind)));
    hk_binary ratio = hk_split_bits(hk_double_bits((double)above.mantissa / (double)below.mantissa));
    ratio.exponent += above.exponent - below.exponent;
    return ratio;
}

// For a p or q so extreme that it magnifies the table's rounding: makes this step's own table in
// three passes, without storing it.
HK_RARE int64_t hk_draw_unrounded(const hk_node2vec *model, hk_runs all, uint64_t bits) {
    int top = INT32_MIN / 2;
    int64_t total = 0, target = 0;
    for (int pass = 0; pass < 3; pass++) {
        if (pass == 2 && (target = hk_draw_below(bits, total)) < 0) break;
        for (hk_runs runs = all; hk_length(runs.rest);) {
            hk_span run;
            hk_edge_kind kind = hk_next_run(model, &runs, &run);
            for (int64_t position = run.first; position < run.end; position++) {
                hk_binary weight = hk_true_weight(model, position, kind);
                if (pass == 0) top = (int)hk_max(top, weight.exponent);
                else if (pass == 1) total += hk_weight_units(weight, top, hk_length(all.rest));
                else if ((target -= hk_weight_units(weight, top, hk_length(all.rest))) < 0) return position;
            }
        }
    }
    return -1;
}

// Whether errors of one unit in `rounded` units' worth of weights could move a chance by 2^-30.
HK_INLINE bool hk_rounding_matters(const hk_node2vec *model, double rounded, double total) {
    return model->table && rounded > total * 0x1p-30;
}

// The position of the edge taken from `node`, which has positive weight, or -1 to draw again.
HK_RARE int64_t hk_draw_node2vec(const hk_node2vec *model, int64_t previous, int64_t node, uint64_t bits, double unit) {
    const hk_runs all = {hk_row(&model->layout, node), hk_row(&model->layout, previous), previous};
    int64_t mass[HK_KINDS] = {0, 0, 0}, count[HK_KINDS] = {0, 0, 0};
    hk_span run;
    double smallest = 0x1.fffffffffffffp1023;
    for (hk_runs runs = all; hk_length(runs.rest);) {
        hk_edge_kind kind = hk_next_run(model, &runs, &run);
        mass[kind] += hk_mass(model->table, run);
        count[kind] += hk_length(run);
        if (hk_divisor(model, kind) < smallest) smallest = hk_divisor(model, kind);
    }

    double reach[HK_KINDS], total = 0, rounded = 0;
    for (int kind = 0; kind < HK_KINDS; kind++) {
        double factor = count[kind] ? smallest / hk_divisor(model, kind) : 0;
        reach[kind] = total += (double)mass[kind] * factor;
        rounded += (double)count[kind] * factor;
    }
    if (hk_rounding_matters(model, rounded, total)) return hk_draw_unrounded(model, all, bits);

    int chosen = (unit * total >= reach[HK_BACK]) + (unit * total >= reach[HK_NEAR]);
    int64_t target = mass[chosen] ? hk_draw_below(bits, mass[chosen]) : -1;
    for (hk_runs runs = all; target >= 0;) {
        if (hk_next_run(model, &runs, &run) != chosen) continue;
        if (target < hk_mass(model->table, run)) return hk_edge_at_unit(model->table, run, target);
        target -= hk_mass(model->table, run);
    }
    return -1;
}
