// What decides a random walk. A step is a series of attempts, each with its own 128 random bits.
//
// An attempt proposes an edge by weight, and node2vec accepts it with a chance that depends on its
// kind. The part of 1/p above the other kinds is drawn apart, so that a tiny p rejects nothing.
// The attempt is cut at each load that may miss the cache, so that a CPU can interleave many walks.
#pragma once

#include "shared/node2vec.h"

typedef struct {
    hk_node2vec model;
    double accept_back, accept_near, accept_far;
    double back_excess; // The weight of an edge back beyond what `accept_back` gives it, relative to its own.
    double restart;
    bool stay;
    uint64_t seed;
    uint64_t first_walk; // The number that keys the first walk's draws.
    hk_ints starts;      // Absent for every node.
    int64_t count, length;
    hk_ints nodes, edges; // The results; `edges` is optional.
} hk_walk_job;

// Constant in each kernel, which then loses the code that it does not need.
typedef struct {
    bool biased, weighted;
} hk_walk_mode;

HK_INLINE bool hk_is_biased(const hk_walk_job *job) { return job->model.p != 1 || job->model.q != 1; }

typedef struct {
    int64_t walk;
    uint32_t step, attempt; // Steps taken, and failed attempts at the next.
    int32_t node, previous; // -1 for a bad start, and for no history.
    hk_span edges, previous_edges;
    int64_t back; // The lower bound of `previous` in `edges`, where hk_walker_needs_back.
} hk_walker;

typedef enum : uint8_t {
    HK_PROPOSED,    // Find the edge that covers `target` in `among`, and judge it.
    HK_IF_NEAR,     // Taken only if the previous node has an edge to the same node.
    HK_UNLESS_NEAR, // Taken only if it has none.
    HK_REJECTED,
    HK_TAKEN,
    HK_RESTARTED,
    HK_STUCK,
} hk_verdict;

typedef struct {
    hk_verdict verdict;
    int32_t node;
    hk_span among;
    int64_t target, position;
    double height; // Accepted if below the chance for its kind.
} hk_attempt;

HK_INLINE int32_t hk_walk_start(const hk_walk_job *job, int64_t walk) {
    int64_t start = hk_permuted(job->starts, walk);
    return hk_below(start, job->model.layout.rows) ? (int32_t)start : -1;
}

HK_INLINE hk_walker hk_walker_begin(const hk_walk_job *job, int64_t walk) {
    hk_walker walker = {walk, 0, 0, hk_walk_start(job, walk), -1, {0, 0}, {0, 0}, 0};
    return walker;
}

HK_INLINE uint64_t hk_walker_subject(const hk_walk_job *job, const hk_walker *walker) {
    return job->first_walk + (uint64_t)walker->walk;
}

HK_INLINE uint64_t hk_walker_occasion(const hk_walker *walker) {
    return (uint64_t)walker->attempt << 32 | walker->step;
}

HK_INLINE bool hk_walker_needs_back(const hk_walk_job *job, const hk_walker *walker) {
    return job->back_excess > 0 && walker->attempt == 0 && walker->previous >= 0;
}

HK_INLINE hk_span hk_edges_back(const hk_walk_job *job, const hk_walker *walker) {
    hk_ints neighbors = hk_int32s(job->model.layout.neighbors);
    int64_t end = walker->back;
    end += hk_found(neighbors, walker->edges, end, walker->previous);
    if (hk_found(neighbors, walker->edges, end, walker->previous))
        end = hk_lower_bound(neighbors, hk_span_of(end, walker->edges.end), walker->previous + 1);
    return hk_span_of(walker->back, end);
}

// Gives up on rejection once it has cost about what the direct draw will.
HK_INLINE bool hk_walker_is_impatient(const hk_walker *walker) {
    return walker->attempt >= 12 + hk_min(hk_min(hk_length(walker->edges), hk_length(walker->previous_edges)), 1 << 20);
}

// Returns whether the attempt must be drawn directly instead.
HK_INLINE bool hk_consider_excess(const hk_walk_job *job, const int64_t *table, const hk_walker *walker,
                                  hk_attempt *attempt) {
    hk_span back = hk_edges_back(job, walker);
    if (!hk_length(back)) return false;
    double ordinary = (double)hk_mass(table, walker->edges);
    double total = ordinary + job->back_excess * (double)hk_mass(table, back);
    if (hk_rounding_matters(&job->model, job->back_excess * (double)hk_length(back), total)) return true;
    attempt->height = attempt->height * total / ordinary;
    if (attempt->height >= 1 && hk_mass(table, back)) {
        attempt->among = back;
        attempt->height = 0;
    }
    return false;
}

// Needs `walker->edges`, and `walker->back` where asked for.
HK_INLINE hk_attempt hk_propose(const hk_walk_job *job, hk_walk_mode mode, const hk_walker *walker, hk_bits bits) {
    const int64_t *table = mode.weighted ? job->model.table : nullptr;
    hk_attempt attempt = {HK_PROPOSED, -1, walker->edges, 0, -1, hk_draw_unit(bits.high)};
    if (job->restart > 0 && walker->attempt == 0) {
        if (attempt.height < job->restart) {
            attempt.verdict = HK_RESTARTED;
            return attempt;
        }
        if (mode.biased) attempt.height = (attempt.height - job->restart) / (1 - job->restart);
    }
    if (hk_mass(table, walker->edges) == 0) {
        attempt.verdict = HK_STUCK;
        return attempt;
    }
    if (mode.biased && walker->previous >= 0 &&
        (hk_walker_is_impatient(walker) ||
         (job->back_excess > 0 && hk_consider_excess(job, table, walker, &attempt)))) {
        attempt.position = hk_draw_node2vec(&job->model, walker->previous, walker->node, bits.low, attempt.height);
        attempt.verdict = attempt.position < 0 ? HK_REJECTED : HK_TAKEN;
        if (attempt.position >= 0) attempt.node = job->model.layout.neighbors[attempt.position];
        return attempt;
    }
    attempt.target = hk_draw_below(bits.low, hk_mass(table, attempt.among));
    if (attempt.target < 0) attempt.verdict = HK_REJECTED;
    return attempt;
}

// For a proposal whose position is known. Most heights are decided without searching.
HK_INLINE void hk_judge(const hk_walk_job *job, hk_walk_mode mode, const hk_walker *walker, hk_attempt *attempt) {
    attempt->node = job->model.layout.neighbors[attempt->position];
    attempt->verdict = HK_TAKEN;
    if (!mode.biased || walker->previous < 0) return;
    bool is_back = attempt->node == walker->previous;
    bool if_near = attempt->height < (is_back ? job->accept_back : job->accept_near);
    bool if_far = attempt->height < (is_back ? job->accept_back : job->accept_far);
    attempt->verdict = (hk_verdict)(if_near == if_far ? HK_REJECTED + if_near : HK_IF_NEAR + if_far);
}

HK_INLINE bool hk_awaits_search(const hk_attempt *attempt) {
    return attempt->verdict == HK_IF_NEAR || attempt->verdict == HK_UNLESS_NEAR;
}

// `position` is the lower bound of the proposed node among the previous node's edges.
HK_INLINE void hk_settle(const hk_walk_job *job, const hk_walker *walker, hk_attempt *attempt, int64_t position) {
    bool is_near = hk_found(hk_int32s(job->model.layout.neighbors), walker->previous_edges, position, attempt->node);
    attempt->verdict = is_near == (attempt->verdict == HK_IF_NEAR) ? HK_TAKEN : HK_REJECTED;
}

// Applies a final verdict. Unless it is a rejection, a step has been taken to `walker->node`,
// which is -1 once the walk has ended.
HK_INLINE void hk_walker_apply(const hk_walk_job *job, hk_walk_mode mode, hk_walker *walker,
                               const hk_attempt *attempt) {
    if (attempt->verdict == HK_REJECTED) {
        walker->attempt++;
        return;
    }
    if (mode.biased) {
        walker->previous = attempt->verdict == HK_TAKEN ? walker->node : -1;
        walker->previous_edges = walker->edges;
    }
    if (attempt->verdict == HK_TAKEN) walker->node = attempt->node;
    else if (attempt->verdict == HK_RESTARTED) walker->node = hk_walk_start(job, walker->walk);
    else if (!job->stay) walker->node = -1;
    walker->step++;
    walker->attempt = 0;
}

HK_INLINE int64_t hk_edge_taken(const hk_walk_job *job, const hk_attempt *attempt) {
    return attempt->verdict == HK_TAKEN ? hk_permuted(job->model.layout.edge_ids, attempt->position) : -1;
}

// The starts of walks `first` onwards, when each round visits every node in a new order.
typedef struct {
    uint64_t seed;
    int64_t nodes, first;
    int64_t *starts;
} hk_shuffled_start_args;

HK_INLINE void hk_shuffled_start_at(const hk_shuffled_start_args *a, int64_t i) {
    int64_t walk = a->first + i;
    // No walk's attempt reaches this occasion.
    hk_bits key = hk_philox(a->seed, (uint64_t)(walk / a->nodes), UINT64_MAX);
    a->starts[i] = hk_shuffled(key, a->nodes, walk % a->nodes);
}
