// Random walks, and the sampling tables of weighted ones.
#pragma once

#include "ops/graph.h"

typedef struct {
    int64_t length;
    double p, q, restart;
    hk_array weight, table; // Optional. The table is made from the weights if it is absent.
    bool stay, return_edges;
    hk_dtype dtype;
    uint64_t seed;
    int64_t first_walk;
} hk_walk_options;

typedef struct {
    hk_array nodes, edges;
} hk_walks;

// From every node if `starts` is absent.
hk_walks hk_random_walk(hk_context *, const hk_layout *, hk_array starts, hk_walk_options);

hk_array hk_weight_table(hk_context *, const hk_layout *, hk_array weight);

hk_array hk_shuffled_starts(hk_context *, int64_t nodes, uint64_t seed, int64_t first, int64_t count);
