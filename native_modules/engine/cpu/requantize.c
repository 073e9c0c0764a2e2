// nn8_requantize in C. `quickly` serves the usual scales: a multiplier of at least 2^30, and a right
// shift of at least 2.

#include "cpu.h"
#ifndef NN8_OWN_REQUANTIZE

typedef struct {
    const nn8_requantize_job *job;
    const nn8_int *sums, *end, *scale;
    int8_t *result;
    int32_t step, multiplier, right;
    uint32_t bias;
} run;

static inline int32_t next_sum(run *r) {
    return (int32_t)(*r->sums++ + r->bias);
}

static inline void put(run *r, int32_t value) {
    *r->result = (int8_t)value;
    r->result = NN8_AFTER(int8_t, r->result, r->step);
}

static NN8_NOINLINE int32_t exactly(const nn8_requantize_job *job, const nn8_int *scale, int32_t sum) {
    int32_t value = nn8_scale(sum, scale[0], scale[1]);
    return nn8_clamp(value, job->low - job->zero_point, job->high - job->zero_point) + job->zero_point;
}

static inline void put_exactly(run *r) {
    do {
        put(r, exactly(r->job, r->scale, next_sum(r)));
    } while (r->sums != r->end);
}

#ifdef __XTENSA__
#include "xtensa/quickly.h"
#else
static inline void quickly(run *r) {
    uint32_t twice = 2u * r->multiplier;
    int32_t start = 2 * r->job->zero_point + 1, low = r->job->low, high = r->job->high;
    do {
        int64_t product = (int64_t)next_sum(r) * twice;
        int32_t value = (int32_t)(product >> 32) + ((uint32_t)product >> 31);
        put(r, nn8_clamp((((value + (value >> 31)) >> (r->right - 1)) + start) >> 1, low, high));
    } while (r->sums != r->end);
}
#endif

void nn8_requantize(const nn8_requantize_job *job) {
    const nn8_int *sums = job->sums, *bias = job->bias, *scale = job->scale;
    int8_t *result = job->result;
    for (int32_t runs = job->runs; runs; runs--) {
        run r = {job, sums, sums + job->count, scale, result, job->result_step, scale[0], -(uint32_t)scale[1], *bias};
        if (r.multiplier >> 30 == 1 && (uint32_t)r.right - 2 < 30) {
            quickly(&r);
        } else {
            put_exactly(&r);
        }
        sums = NN8_AFTER(const nn8_int, sums, job->sums_run_step);
        bias = NN8_AFTER(const nn8_int, bias, job->bias_step);
        scale = NN8_AFTER(const nn8_int, scale, job->scale_step);
        result = NN8_AFTER(int8_t, result, job->result_run_step);
    }
}
#endif
