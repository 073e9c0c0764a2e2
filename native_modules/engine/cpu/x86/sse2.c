// SSE2, which every x86-64 has: PMADDWD makes two products for each of a group's four lanes.
//
// A widened quad is four int16 values, in order.

#include "../tiles.h"
#ifdef NN8_SSE2

#include <emmintrin.h>

typedef struct __attribute__((packed, may_alias)) {
    int32_t word;
} unaligned;

typedef uint32_t four_sums __attribute__((vector_size(16)));

static inline __m128i load(const void *from) {
    return _mm_loadu_si128(from);
}

static inline __m128i load_quad(const void *from) {
    return _mm_cvtsi32_si128(((const unaligned *)from)->word);
}

static inline __m128i low_bytes(__m128i bytes) {
    return _mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8);
}

static inline __m128i high_bytes(__m128i bytes) {
    return _mm_srai_epi16(_mm_unpackhi_epi8(bytes, bytes), 8);
}

void nn8_widen(void *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step) {
    for (nn8_int *to = lane; lines; lines--, from = NN8_AFTER(int8_t, from, line_step)) {
        for (int32_t i = 0; i < quads; i++, to += 8) {
            __m128i quad = low_bytes(load_quad(from + 4 * i));
            to[0] = _mm_cvtsi128_si32(quad), to[4] = _mm_cvtsi128_si32(_mm_srli_epi64(quad, 32));
        }
    }
}

// A row has the four vectors' first words, then their second words.
void nn8_stage(nn8_word *staged, const uint8_t *from, int32_t step, int32_t quads, uint32_t flip) {
    for (; quads; quads--, from += 4, staged += 8) {
        __m128i near = _mm_unpacklo_epi16(load_quad(from), load_quad(from + step));
        __m128i far = _mm_unpacklo_epi16(load_quad(from + 2 * step), load_quad(from + 3 * step));
        __m128i row = _mm_xor_si128(_mm_unpacklo_epi32(near, far), _mm_set1_epi32(flip));
        _mm_storeu_si128((void *)staged, low_bytes(row));
        _mm_storeu_si128((void *)(staged + 4), high_bytes(row));
    }
}

static inline __attribute__((always_inline)) void tile(const nn8_tile_job *job, int32_t vectors) {
    for (int32_t group = 0; group < job->groups; group++) {
        const nn8_word *x = NN8_AFTER(const nn8_word, job->panel, group * job->group_step);
        four_sums total[NN8_TILE_VECTORS] = {{0}};
        for (int32_t at = 0; at < 8 * job->quads; at += 4) {
            __m128i lanes = load(x + at), row = load(job->staged + at);
            total[0] += (four_sums)_mm_madd_epi16(lanes, _mm_shuffle_epi32(row, 0x00));
            total[1] += (four_sums)_mm_madd_epi16(lanes, _mm_shuffle_epi32(row, 0x55));
            total[2] += (four_sums)_mm_madd_epi16(lanes, _mm_shuffle_epi32(row, 0xaa));
            total[3] += (four_sums)_mm_madd_epi16(lanes, _mm_shuffle_epi32(row, 0xff));
        }
        NN8_UNROLLED
        for (int32_t i = 0; i < vectors; i++) {
            nn8_int *sums = NN8_AFTER(nn8_int, job->sums, 4 * group * job->lane_step + i * job->vector_step);
            if (job->lane_step == 4) {
                _mm_storeu_si128((void *)sums, (__m128i)(job->add ? total[i] + (four_sums)load(sums) : total[i]));
                continue;
            }
            NN8_UNROLLED
            for (int32_t lane = 0; lane < 4; lane++) {
                *NN8_AFTER(nn8_int, sums, lane * job->lane_step) = total[i][lane];
            }
        }
    }
}

void nn8_tile(const nn8_tile_job *job) {
    tile(job, NN8_TILE_VECTORS);
}

void nn8_thin_tile(const nn8_tile_job *job) {
    tile(job, 1);
}

void nn8_dense(const nn8_dense_job *job) {
    const __m128i flip = _mm_set1_epi8(-128);
    int32_t size = 4 * job->quads;
    for (int32_t channel = 0; channel < job->channels; channel++) {
        const uint8_t *weights = job->weights + channel * job->weight_step;
        four_sums total = {*NN8_AFTER(const nn8_int, job->starts, channel * job->start_step)};
        int32_t at = 0;
        for (; at + 16 <= size; at += 16) {
            __m128i x = load(job->input + at), w = _mm_xor_si128(load(weights + at), flip);
            total += (four_sums)_mm_madd_epi16(low_bytes(x), low_bytes(w));
            total += (four_sums)_mm_madd_epi16(high_bytes(x), high_bytes(w));
        }
        for (; at < size; at += 4) {
            __m128i w = _mm_xor_si128(load_quad(weights + at), flip);
            total += (four_sums)_mm_madd_epi16(low_bytes(load_quad(job->input + at)), low_bytes(w));
        }
        job->sums[channel] = total[0] + total[1] + total[2] + total[3];
    }
}
#endif
