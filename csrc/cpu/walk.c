// Random walks. A step is a chain of cache misses, so a thread keeps many walks in flight and takes
// them all through one link of the chain at a time, prefetching what the next link reads. In a
// round each walk makes one attempt, and a lane whose walk has ended takes up the next walk.
#include "cpu/kernels.h"
#include "cpu/search.h"

constexpr int LANES = 128;
static_assert(LANES <= HK_SEARCH_BATCH);

typedef struct {
    hk_walker walkers[LANES];
    hk_attempt attempts[LANES];
    // As plain arrays, so that the generator vectorises.
    uint64_t subjects[LANES], occasions[LANES], low_bits[LANES], high_bits[LANES];
    hk_searches searches;
} walk_lanes;

typedef struct {
    hk_context *context;
    const hk_walk_job *job;
} walk_state;

static void fill_rest(const hk_walk_job *job, int64_t walk, int64_t step) {
    for (; step < job->length; step++) {
        hk_put(job->nodes, walk * (job->length + 1) + step + 1, -1);
        if (job->edges.data) hk_put(job->edges, walk * job->length + step, -1);
    }
}

// Starts the next of `walks` that has a step to take.
static bool start_walk(const hk_walk_job *job, hk_span *walks, hk_walker *walker) {
    while (hk_length(*walks)) {
        *walker = hk_walker_begin(job, walks->first++);
        hk_put(job->nodes, walker->walk * (job->length + 1), walker->node);
        if (walker->node >= 0 && job->length > 0) return true;
        fill_rest(job, walker->walk, 0);
    }
    return false;
}

HK_INLINE void prepare_lane(const hk_walk_job *job, walk_lanes *lanes, int lane) {
    const hk_walker *walker = &lanes->walkers[lane];
    hk_prefetch(&job->model.layout.offsets[walker->node]);
    lanes->subjects[lane] = hk_walker_subject(job, walker);
    lanes->occasions[lane] = hk_walker_occasion(walker);
}

static void draw_bits(uint64_t seed, walk_lanes *lanes, int count) {
    for (int lane = 0; lane < count; lane++) {
        hk_bits bits = hk_philox(seed, lanes->subjects[lane], lanes->occasions[lane]);
        lanes->low_bits[lane] = bits.low;
        lanes->high_bits[lane] = bits.high;
    }
}

HK_INLINE void look_around(const hk_walk_job *job, hk_walk_mode mode, walk_lanes *lanes, int count) {
    hk_ints neighbors = hk_int32s(job->model.layout.neighbors);
    for (int lane = 0; lane < count; lane++) {
        hk_walker *walker = &lanes->walkers[lane];
        walker->edges = hk_row(&job->model.layout, walker->node);
        if (mode.weighted) {
            hk_prefetch(&job->model.table[walker->edges.first]);
            hk_prefetch(&job->model.table[walker->edges.end]);
        }
        if (mode.biased && hk_walker_needs_back(job, walker))
            hk_add_search(&lanes->searches, neighbors, lane, hk_probe_for(walker->edges, walker->previous));
    }
    if (!mode.biased || job->back_excess == 0) return;
    hk_finish_searches(&lanes->searches, neighbors);
    for (int lane = 0; lane < count; lane++)
        if (hk_walker_needs_back(job, &lanes->walkers[lane]))
            lanes->walkers[lane].back = lanes->searches.probes[lane].first;
}

HK_INLINE void aim(const hk_walk_job *job, hk_attempt *attempt, int64_t position) {
    attempt->position = position;
    hk_prefetch(&job->model.layout.neighbors[position]);
    if (job->edges.data && job->model.layout.edge_ids.data) hk_prefetch_at(job->model.layout.edge_ids, position);
}

HK_INLINE void propose(const hk_walk_job *job, hk_walk_mode mode, walk_lanes *lanes, int count) {
    hk_ints table = hk_int64s(job->model.table);
    for (int lane = 0; lane < count; lane++) {
        hk_attempt attempt =
            hk_propose(job, mode, &lanes->walkers[lane], (hk_bits){lanes->low_bits[lane], lanes->high_bits[lane]});
        if (attempt.verdict == HK_PROPOSED && mode.weighted)
            hk_add_search(&lanes->searches, table, lane,
                          hk_probe_for_unit(job->model.table, attempt.among, attempt.target));
        else if (attempt.verdict == HK_PROPOSED) aim(job, &attempt, attempt.among.first + attempt.target);
        lanes->attempts[lane].verdict = attempt.verdict;
        lanes->attempts[lane].position = attempt.position;
        if (mode.biased) {
            lanes->attempts[lane].node = attempt.node;
            lanes->attempts[lane].height = attempt.height;
        }
    }
    if (!mode.weighted) return;
    hk_finish_searches(&lanes->searches, table);
    for (int lane = 0; lane < count; lane++)
        if (lanes->attempts[lane].verdict == HK_PROPOSED)
            aim(job, &lanes->attempts[lane], lanes->searches.probes[lane].first - 1);
}

HK_INLINE void judge_by_history(const hk_walk_job *job, hk_walk_mode mode, walk_lanes *lanes, int count) {
    hk_ints neighbors = hk_int32s(job->model.layout.neighbors);
    uint16_t undecided[LANES];
    int searches = 0;
    for (int lane = 0; lane < count; lane++) {
        if (lanes->attempts[lane].verdict == HK_PROPOSED)
            hk_judge(job, mode, &lanes->walkers[lane], &lanes->attempts[lane]);
        undecided[searches] = (uint16_t)lane;
        searches += hk_awaits_search(&lanes->attempts[lane]);
    }
    for (int i = 0; i < searches; i++) {
        hk_probe probe = hk_probe_for(lanes->walkers[undecided[i]].previous_edges, lanes->attempts[undecided[i]].node);
        hk_add_search(&lanes->searches, neighbors, i, probe);
    }
    hk_finish_searches(&lanes->searches, neighbors);
    for (int i = 0; i < searches; i++)
        hk_settle(job, &lanes->walkers[undecided[i]], &lanes->attempts[undecided[i]], lanes->searches.probes[i].first);
}

// Returns how many lanes are still in use.
HK_INLINE int advance(const hk_walk_job *job, hk_walk_mode mode, walk_lanes *lanes, int count, hk_span *walks) {
    // Backwards, so that the last lane has already moved when it fills a gap.
    for (int lane = count - 1; lane >= 0; lane--) {
        hk_walker *walker = &lanes->walkers[lane];
        hk_attempt attempt = lanes->attempts[lane];
        if (!mode.biased && attempt.verdict == HK_PROPOSED) hk_judge(job, mode, walker, &attempt);
        hk_walker_apply(job, mode, walker, &attempt);
        if (attempt.verdict != HK_REJECTED) {
            int64_t slot = walker->walk * job->length + walker->step;
            hk_put(job->nodes, slot + walker->walk, walker->node);
            if (job->edges.data) hk_put(job->edges, slot - 1, hk_edge_taken(job, &attempt));
        }
        if (walker->node < 0 || walker->step == job->length) {
            fill_rest(job, walker->walk, walker->step);
            if (!start_walk(job, walks, walker)) {
                if (lane == --count) continue;
                *walker = lanes->walkers[count];
            }
        }
        prepare_lane(job, lanes, lane);
    }
    return count;
}

HK_INLINE void walk_as(hk_walk_mode mode, const walk_state *state, hk_span walks, int thread) {
    const hk_walk_job job = *state->job;
    walk_lanes lanes;
    int count = lanes.searches.count = 0;
    while (count < LANES && start_walk(state->job, &walks, &lanes.walkers[count])) prepare_lane(&job, &lanes, count++);
    for (unsigned round = 1; count; round++) {
        draw_bits(job.seed, &lanes, count);
        if (mode.biased || mode.weighted) look_around(&job, mode, &lanes, count);
        else
            for (int lane = 0; lane < count; lane++)
                lanes.walkers[lane].edges = hk_row(&job.model.layout, lanes.walkers[lane].node);
        propose(&job, mode, &lanes, count);
        if (mode.biased) judge_by_history(&job, mode, &lanes, count);
        count = advance(&job, mode, &lanes, count, &walks);
        if ((mode.biased || round % 64 == 0) && hk_should_stop(state->context, thread)) return;
    }
}

static void walk_task(const void *state, int64_t begin, int64_t end, int thread) {
    const hk_walk_job *job = ((const walk_state *)state)->job;
    hk_span walks = {begin, end};
    if (hk_is_biased(job) && job->model.table) walk_as((hk_walk_mode){true, true}, state, walks, thread);
    else if (hk_is_biased(job)) walk_as((hk_walk_mode){true, false}, state, walks, thread);
    else if (job->model.table) walk_as((hk_walk_mode){false, true}, state, walks, thread);
    else walk_as((hk_walk_mode){false, false}, state, walks, thread);
}

void HK_CPU_KERNEL(walk)(hk_context *context, const hk_walk_job *job) {
    // A task's lanes run empty at its end, so it should fill them many times; but every thread needs one.
    int64_t grain = hk_ceil_div(HK_GRAIN / 8, job->length + 1);
    if (job->count > grain) {
        int64_t share = hk_ceil_div(job->count, hk_thread_count(context));
        grain = hk_max(grain, hk_ceil_div(share, hk_ceil_div(share, 16 * (int64_t)LANES)));
    }
    hk_parallel_for(context, job->count, grain, walk_task, &(walk_state){context, job});
}
