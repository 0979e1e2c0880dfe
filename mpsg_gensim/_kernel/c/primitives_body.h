/* The primitives, written once. Each instruction set's file defines `vec`, LANES and the v_
 * operations, and then includes this. Those that do not explain themselves:
 *
 *   v_load_first, v_store_first   only the first `count` lanes, 0 < count < LANES; others are 0
 *   v_sum_each                    out[0..3] = the sums of the lanes of a, b, c and d
 *   v_to_exponent                 shifts each lane's low bits into its exponent field
 *
 * The matrix products work on tiles of up to 3 x 4 vectors: twelve sums, three operands and one
 * temporary fill x86's sixteen registers. Tile sizes are constants at each call, so the loops
 * over a tile unroll.
 */
#include <stddef.h>

#ifdef _MSC_VER
#define INLINE static __forceinline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 12")
#endif
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)

/* GCC would rather read a vector twice than keep it, and reads are what these loops lack. */
#if defined(__GNUC__) && defined(MPSG_X86) && !defined(MPSG_EMULATED)
#define IN_REGISTER(x) __asm__("" : "+v"(x))
#else
#define IN_REGISTER(x) ((void)0)
#endif

enum { TILE_ROWS = 3, TILE_COLUMNS = 4 };

INLINE vec load_some(const float *from, int count) {
    return count >= LANES ? v_load(from) : v_load_first(from, count);
}

INLINE void store_some(float *to, vec x, int count) {
    if (count >= LANES) v_store(to, x);
    else v_store_first(to, x, count);
}

/* ---- dots ---- */

INLINE void multiply_lanes(vec sums[TILE_ROWS][TILE_COLUMNS], float *const *a, int rows,
                           float *const *b, int columns, ptrdiff_t at, int count) {
    vec left[TILE_ROWS];
    EACH(i, rows) left[i] = load_some(a[i] + at, count);
    EACH(j, columns) {
        vec right = load_some(b[j] + at, count);
        IN_REGISTER(right);
        EACH(i, rows) sums[i][j] = v_fma(left[i], right, sums[i][j]);
    }
}

INLINE void dots_tile(float *const *a, int rows, float *const *b, int columns, int size,
                      float *out, int stride) {
    vec sums[TILE_ROWS][TILE_COLUMNS];
    ptrdiff_t at = 0;
    EACH(i, rows) EACH(j, TILE_COLUMNS) sums[i][j] = v_set(0);
    for (; at + LANES <= size; at += LANES) multiply_lanes(sums, a, rows, b, columns, at, LANES);
    if (at < size) multiply_lanes(sums, a, rows, b, columns, at, size & (LANES - 1));
    EACH(i, rows) v_sum_each(out + i * stride, sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
}

INLINE void dots_band(float *const *a, int rows, float *const *b, int b_count, int size,
                      float *out, int stride) {
    int j = 0;
    for (; j + TILE_COLUMNS <= b_count; j += TILE_COLUMNS)
        dots_tile(a, rows, b + j, TILE_COLUMNS, size, out + j, stride);
    switch (b_count - j) {
    case 3: dots_tile(a, rows, b + j, 3, size, out + j, stride); break;
    case 2: dots_tile(a, rows, b + j, 2, size, out + j, stride); break;
    case 1: dots_tile(a, rows, b + j, 1, size, out + j, stride); break;
    }
}

/* Four rows go as two and two: a band of one row has too few sums to hide their latency. */
INLINE int band_rows(int remaining) {
    return remaining == 4 ? 2 : remaining < TILE_ROWS ? remaining : TILE_ROWS;
}

static void dots(float *const *a, int a_count, float *const *b, int b_count, int size,
                 float *out, int stride) {
    for (int rows; a_count > 0; a_count -= rows, a += rows, out += rows * stride) {
        switch (rows = band_rows(a_count)) {
        case 3: dots_band(a, 3, b, b_count, size, out, stride); break;
        case 2: dots_band(a, 2, b, b_count, size, out, stride); break;
        default: dots_band(a, 1, b, b_count, size, out, stride);
        }
    }
}

/* ---- accumulate ---- */

typedef struct {
    float *const *to, *const *from;
    const float *weight, *scale;
    ptrdiff_t from_count, i_stride, j_stride;
} weighted_sum;

/* `columns` vectors of each row, starting at `at`; the last one holds `last` floats. */
INLINE void accumulate_tile(weighted_sum sum, int rows, ptrdiff_t at, int columns, int last) {
    vec totals[TILE_ROWS][TILE_COLUMNS], weights[TILE_ROWS];
    EACH(i, rows) EACH(c, columns) totals[i][c] = v_set(0);
    for (ptrdiff_t j = 0; j < sum.from_count; j++) {
        const float *from = sum.from[j] + at;
        EACH(i, rows) weights[i] = v_set(sum.weight[i * sum.i_stride + j * sum.j_stride]);
        EACH(c, columns) {
            vec x = load_some(from + c * LANES, c == columns - 1 ? last : LANES);
            IN_REGISTER(x);
            EACH(i, rows) totals[i][c] = v_fma(weights[i], x, totals[i][c]);
        }
    }
    EACH(i, rows) {
        float *to = sum.to[i] + at;
        vec factor = v_set(sum.scale ? sum.scale[i] : 1);
        EACH(c, columns) {
            int count = c == columns - 1 ? last : LANES;
            vec old = load_some(to + c * LANES, count);
            store_some(to + c * LANES, v_fma(factor, totals[i][c], old), count);
        }
    }
}

INLINE void accumulate_band(weighted_sum sum, int rows, int size) {
    int at = 0, vectors = (size + LANES - 1) / LANES, last = size - (vectors - 1) * LANES;
    for (; vectors > TILE_COLUMNS + 1; vectors -= TILE_COLUMNS, at += TILE_COLUMNS * LANES)
        accumulate_tile(sum, rows, at, TILE_COLUMNS, LANES);
    /* The last tile needs a register for its mask, and should not be a single vector. */
    if (vectors > 3) {
        if (vectors == 5) accumulate_tile(sum, rows, at, 3, LANES);
        else accumulate_tile(sum, rows, at, 2, LANES);
        at += (vectors - 2) * LANES;
        vectors = 2;
    }
    switch (vectors) {
    case 3: accumulate_tile(sum, rows, at, 3, last); break;
    case 2: accumulate_tile(sum, rows, at, 2, last); break;
    default: accumulate_tile(sum, rows, at, 1, last);
    }
}

static void accumulate(float *const *to, int to_count, float *const *from, int from_count,
                       int size, const float *weight, int i_stride, int j_stride,
                       const float *scale) {
    for (int i = 0, rows; i < to_count; i += rows) {
        weighted_sum sum = {to + i, from, weight + (ptrdiff_t)i * i_stride,
                            scale ? scale + i : NULL, from_count, i_stride, j_stride};
        switch (rows = band_rows(to_count - i)) {
        case 3: accumulate_band(sum, 3, size); break;
        case 2: accumulate_band(sum, 2, size); break;
        default: accumulate_band(sum, 1, size);
        }
    }
}

static void scale(float *to, const float *from, int size, float factor) {
    int at = 0;
    for (; at + LANES <= size; at += LANES) v_store(to + at, v_mul(v_load(from + at), v_set(factor)));
    if (at < size)
        v_store_first(to + at, v_mul(v_load_first(from + at, size - at), v_set(factor)), size - at);
}

/* ---- logistic and softmax ---- */

/* exp(x) for x <= 80, as 2^n exp(r) with |r| <= ln(2) / 2; relative error under 4e-6. */
INLINE vec exp_within(vec x) {
    /* Adding 1.5 * 2^23 rounds to an integer and leaves it, biased, in the low bits. */
    const vec rounder = v_set(12582912.0f + 127);
    x = v_max(x, v_set(-80));
    vec biased = v_fma(x, v_set(1.44269504f), rounder);
    vec r = v_fma(v_sub(biased, rounder), v_set(-0.693147181f), x);
    vec series = v_fma(r, v_set(1.0f / 120), v_set(1.0f / 24));
    series = v_fma(r, series, v_set(1.0f / 6));
    series = v_fma(r, series, v_set(0.5f));
    series = v_fma(r, series, v_set(1));
    series = v_fma(r, series, v_set(1));
    return v_mul(series, v_to_exponent(biased));
}

/* log(1 + x) for 0 <= x <= 1, as 2 atanh(x / (2 + x)); error under 2e-7. */
INLINE vec log_one_plus(vec x) {
    vec z = v_div(x, v_add(x, v_set(2))), square = v_mul(z, z);
    vec series = v_fma(square, v_set(2.0f / 11), v_set(2.0f / 9));
    series = v_fma(square, series, v_set(2.0f / 7));
    series = v_fma(square, series, v_set(2.0f / 5));
    series = v_fma(square, series, v_set(2.0f / 3));
    return v_mul(z, v_fma(square, series, v_set(2)));
}

/* With s the logit, h hits and n trials:
 *   log-likelihood = h log sigmoid(s) + (n - h) log sigmoid(-s) = h s - n softplus(s)
 *   its derivative = h - n sigmoid(s)
 * Both come from e = exp(-|s|), which cannot overflow. */
INLINE vec log_likelihood_of(vec s, vec e, vec h, vec n) {
    return v_sub(v_mul(h, s), v_mul(n, v_add(v_max(s, v_set(0)), log_one_plus(e))));
}

INLINE vec logistic_lanes(float *scores, const float *hits, const float *trials, int count,
                          int wants_likelihood) {
    vec s = load_some(scores, count), h = load_some(hits, count), n = load_some(trials, count);
    vec zero = v_set(0), one = v_set(1);
    vec e = exp_within(v_min(s, v_sub(zero, s)));
    vec sigmoid = v_div(v_if_negative(s, e, one), v_add(one, e));
    v_store(scores, v_sub(h, v_mul(n, sigmoid)));
    return wants_likelihood ? log_likelihood_of(s, e, h, n) : zero;
}

INLINE vec logistic_row(float *scores, int columns, const float *hits, const float *trials,
                        int wants_likelihood) {
    vec total = v_set(0);
    for (int at = 0; at < columns; at += LANES)
        total = v_add(total, logistic_lanes(scores + at, hits + at, trials + at, columns - at,
                                            wants_likelihood));
    return total;
}

static void logistic(float *scores, int rows, int columns, int stride, const float *hits,
                     const float *trials, float *log_likelihood) {
    for (int i = 0; i < rows; i++, scores += stride) {
        if (log_likelihood) {
            float sums[4];
            vec total = logistic_row(scores, columns, hits, trials, 1);
            v_sum_each(sums, total, total, total, total);
            log_likelihood[i] = sums[0];
        } else {
            logistic_row(scores, columns, hits, trials, 0);
        }
    }
}

static void softmax(float *scores, int rows, int columns, int stride, float sharpness,
                    const float *offsets) {
    for (int at = 0; at < columns; at += LANES, scores += LANES) {
        vec peak = v_set(-3e38f), total = v_set(0);
        for (ptrdiff_t i = 0; i < rows; i++) {
            vec score = load_some(scores + i * stride, columns - at);
            vec logit = v_fma(score, v_set(sharpness), v_set(offsets[i]));
            v_store(scores + i * stride, logit);
            peak = v_max(peak, logit);
        }
        for (ptrdiff_t i = 0; i < rows; i++) {
            vec odds = exp_within(v_sub(v_load(scores + i * stride), peak));
            v_store(scores + i * stride, odds);
            total = v_add(total, odds);
        }
        vec factor = v_div(v_set(1), total);
        for (ptrdiff_t i = 0; i < rows; i++)
            v_store(scores + i * stride, v_mul(v_load(scores + i * stride), factor));
    }
}

#include "skip_gram_body.h"

/* ---- burn ---- */

static double burn(int rounds, float *sink) {
    vec sums[12], factor = v_set(sink[0]);
    EACH(i, 12) sums[i] = v_set(sink[1] + (float)i);
    for (int round = 0; round < rounds; round++) EACH(i, 12) sums[i] = v_fma(sums[i], factor, factor);
    EACH(i, 11) sums[11] = v_add(sums[11], sums[i]);
    v_sum_each(sink, sums[11], sums[11], sums[11], sums[11]);
    return 2.0 * 12 * LANES * rounds;
}

const mpsg_primitives TABLE = {NAME, dots, accumulate, scale, logistic, softmax, skip_gram, burn};
