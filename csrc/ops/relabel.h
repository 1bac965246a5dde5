// Numbering sparse integer ids from 0, in sorted order.
#pragma once

#include "ops/sparse.h"

// Returns the sorted labels, and replaces each of `arrays` with its dense ids.
hk_array hk_relabel(hk_context *, hk_array *arrays, int64_t count, uint64_t salt);
