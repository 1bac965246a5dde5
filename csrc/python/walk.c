// Bindings for random walks.
#include "ops/walk.h"
#include "python/call.h"

HK_BINDING(random_walk) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_array starts = hk_take_array(&call, "starts", HK_IDS | HK_VECTOR | HK_OPTIONAL);
    hk_walk_options options = {};
    options.length = hk_take_count(&call, "length");
    options.p = hk_take_real(&call, "p");
    options.q = hk_take_real(&call, "q");
    options.weight = hk_take_array(&call, "weight", HK_OPTIONAL);
    options.table = hk_take_array(&call, "table", HK_OPTIONAL);
    options.restart = hk_take_real(&call, "restart");
    options.stay = hk_take_choice(&call, "dead_end", (const char *[]){"stop", "stay", nullptr}) == 1;
    options.return_edges = hk_take_flag(&call);
    options.dtype = hk_take_choice(&call, "dtype", (const char *[]){"int64", "int32", nullptr}) ? HK_INT32 : HK_INT64;
    options.seed = hk_take_seed(&call);
    options.first_walk = hk_take_count(&call, "the first walk");
    call.context.check = hk_take_flag(&call);
    HK_RUN(&call, walks, hk_random_walk, &layout, starts, options);
    hk_give(&call, walks.nodes);
    if (options.return_edges) hk_give(&call, walks.edges);
    return hk_return(&call);
}

HK_BINDING(weight_table) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_array weight = hk_take_array(&call, "weight", HK_ANY_ARRAY);
    HK_RUN(&call, table, hk_weight_table, &layout, weight);
    hk_give_kept(&call, &table, 1);
    return hk_return(&call);
}

HK_BINDING(shuffled_starts) {
    HK_BEGIN(call);
    int64_t nodes = hk_take_count(&call, "num_nodes");
    uint64_t seed = hk_take_seed(&call);
    int64_t first = hk_take_count(&call, "the first walk");
    int64_t walks = hk_take_count(&call, "batch_size");
    HK_RUN(&call, starts, hk_shuffled_starts, nodes, seed, first, walks);
    hk_give_kept(&call, &starts, 1);
    return hk_return(&call);
}

// Takes the host's place, and then the seed, the subject and the occasion.
HK_BINDING(philox) {
    HK_BEGIN(call);
    uint64_t seed = hk_take_seed(&call);
    uint64_t subject = hk_take_seed(&call);
    hk_bits bits = hk_philox(seed, subject, hk_take_seed(&call));
    return hk_ok(&call.context) ? Py_BuildValue("kk", bits.low, bits.high) : hk_return(&call);
}

PyMethodDef hk_walk_methods[] = {
    HK_METHOD(random_walk), HK_METHOD(weight_table), HK_METHOD(shuffled_starts), HK_METHOD(philox), {}};
