// Message passing.
#pragma once

#include "ops/checks.h"

// The message on each edge is `x[src] op edge`, or whichever of the two is present.
typedef struct {
    hk_array x, edge;
    hk_operator op;
    bool edge_is_in_layout_order;
    bool edge_may_widen; // Whether a wider float in `edge` widens the result.
} hk_messages;

hk_array hk_aggregate(hk_context *, const hk_layout *in_layout, hk_messages, hk_reduction);
