// Finds the range and order of integer columns in one vectorised pass.
#include "cpu/kernels.h"

typedef struct {
    const hk_survey_job *job;
    hk_facts *facts;
} survey_state;

// With the widths as constants, the loops vectorise.
HK_INLINE void survey_as(hk_survey_job job, bool first_wide, bool second_wide, hk_facts *facts, int64_t begin,
                         int64_t end) {
    job.first.wide = first_wide;
    job.second.wide = second_wide;
    if (begin == 0) hk_survey_element(&job, facts, 0, 0);
    for (int64_t i = hk_max(begin, 1); i < end; i++) hk_survey_element(&job, facts, i, i - 1);
    if (job.first_copy)
        for (int64_t i = begin; i < end; i++) hk_survey_copy(&job, i);
}

static void elements_task(const void *state, int64_t begin, int64_t end, int) {
    const survey_state *survey = state;
    const hk_survey_job job = *survey->job;
    hk_facts facts = hk_no_facts();
    if (job.first.wide && job.second.wide) survey_as(job, true, true, &facts, begin, end);
    else if (job.first.wide) survey_as(job, true, false, &facts, begin, end);
    else if (job.second.wide) survey_as(job, false, true, &facts, begin, end);
    else survey_as(job, false, false, &facts, begin, end);
    hk_merge_facts(survey->facts, &facts);
}

static void rows_task(const void *state, int64_t begin, int64_t end, int) {
    const survey_state *survey = state;
    const hk_survey_job job = *survey->job;
    hk_facts facts = hk_no_facts();
    for (int64_t row = begin; row < end; row++) hk_survey_row(&job, &facts, row);
    hk_merge_facts(survey->facts, &facts);
}

void HK_CPU_KERNEL(survey)(hk_context *context, const hk_survey_batch *batch) {
    for (int i = 0; i < batch->count; i++) {
        survey_state state = {&batch->jobs[i], &batch->facts[i]};
        hk_parallel_for(context, state.job->count, HK_GRAIN, elements_task, &state);
        hk_parallel_for(context, state.job->rows, HK_GRAIN, rows_task, &state);
    }
}
