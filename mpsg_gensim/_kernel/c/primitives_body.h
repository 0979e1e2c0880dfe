/* The primitives, written once. Each instruction set's file defines `vec`, LANES, REGISTERS and
 * the v_ operations, and then includes this. Those that do not explain themselves:
 *
 *   v_load_first                  only the first `count` lanes, 0 < count < LANES; others are 0
 *   v_load_bytes                  LANES signed bytes, as floats
 *   v_sum_each                    out[0..3] = the sums of the lanes of a, b, c and d
 *   v_to_exponent                 shifts each lane's low bits into its exponent field
 *
 * The matrix products work on tiles of up to twelve sums, which with their operands fill x86's
 * sixteen registers. Tile sizes are constants at each call, so the loops over a tile unroll.
 *
 * If a row is no whole number of vectors, its last two overlap, and a factor of zero takes the
 * overlap out. So a row that starts a cache line is read in whole lines. Parts of vectors are slow
 * to load and store, so they are left to rows that are shorter than a vector, and to four odd floats,
 * which are a narrow vector. In both cases `width` is their number, and otherwise LANES or more.
 */
#include <stddef.h>
#include <string.h>

#ifdef _MSC_VER
#define INLINE static __forceinline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 12")
#endif
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)
/* Compiles F(n) for each constant n up to `top`, and runs that of `count`. */
#define CASE(F, n, top) case n: if (n <= (top)) F(n); break
#define SWITCH(count, top, F) \
    switch (count) { CASE(F, 1, top); CASE(F, 2, top); CASE(F, 3, top); CASE(F, 4, top); \
                     CASE(F, 5, top); CASE(F, 6, top); CASE(F, 7, top); CASE(F, 8, top); }

/* GCC would rather read a vector twice than keep it, and reads are what these loops lack. */
#if defined(__GNUC__) && defined(MPSG_X86) && !defined(MPSG_EMULATED)
#define IN_REGISTER(x) __asm__("" : "+v"(x))
#else
#define IN_REGISTER(x) ((void)0)
#endif

enum { SUMS = 12, TILE_ROWS = 3, TILE_COLUMNS = 4 };

INLINE vec load_some(const float *from, int count) {
    return count >= LANES ? v_load(from) : v_load_first(from, count);
}

INLINE void store_some(float *to, vec x, int count) {
    if (count >= LANES) v_store(to, x);
    else memcpy(to, &x, count * sizeof(float));
}

INLINE vec ones_in_first(int count) {
    static const float ones[32] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return v_load(ones + 16 - count);
}

INLINE vec ones_in_last(int count) { return v_sub(v_set(1), ones_in_first(LANES - count)); }

INLINE float sum_of(vec x) {
    float sums[4];
    v_sum_each(sums, x, x, x, x);
    return sums[0];
}

/* ---- dots ---- */

/* The shorter side is held in registers. Unless `odd` is 0, only the last so many floats count. */
INLINE void multiply_slice(vec *sums, int a_step, int b_step, float *const *a, int rows,
                           float *const *b, int columns, ptrdiff_t at, int odd, int width) {
    const int holds_a = rows <= columns, few = holds_a ? rows : columns, many = rows + columns - few;
    vec held[TILE_ROWS];
    EACH(h, few) {
        held[h] = load_some((holds_a ? a : b)[h] + at, width);
        if (odd) held[h] = v_mul(held[h], ones_in_last(odd));
    }
    EACH(p, many) {
        vec passing = load_some((holds_a ? b : a)[p] + at, width);
        IN_REGISTER(passing);
        EACH(h, few) {
            vec *sum = sums + (holds_a ? h * a_step + p * b_step : p * a_step + h * b_step);
            *sum = odd ? v_mul(passing, held[h]) : v_fma(passing, held[h], *sum);
        }
    }
}

/* The lanes of sums[i * a_step + j * b_step] add up to a[i] . b[j] */
INLINE void multiply_rows(vec sums[SUMS], int a_step, int b_step, float *const *a, int rows,
                          float *const *b, int columns, int size) {
    const int odd = size & (LANES - 1), whole = size - odd;
    EACH(k, SUMS) sums[k] = v_set(0);
    if (odd == 4) multiply_slice(sums, a_step, b_step, a, rows, b, columns, whole, 0, odd);
    else if (!whole) multiply_slice(sums, a_step, b_step, a, rows, b, columns, 0, 0, odd);
    else if (odd) multiply_slice(sums, a_step, b_step, a, rows, b, columns, size - LANES, odd, LANES);
    for (ptrdiff_t at = 0; at < whole; at += LANES)
        multiply_slice(sums, a_step, b_step, a, rows, b, columns, at, 0, LANES);
}

INLINE void dots_tile(float *const *a, int rows, float *const *b, int columns, int size,
                      float *out, ptrdiff_t stride) {
    vec sums[SUMS], *row = sums;
    multiply_rows(sums, TILE_COLUMNS, 1, a, rows, b, columns, size);
    EACH(i, rows) v_sum_each(out + i * stride, row[0], row[1], row[2], row[3]), row += TILE_COLUMNS;
}

/* Four rows go as two and two: a tile of one row has too few sums to hide their latency. */
INLINE void dots_columns(float *const *a, int left, float *const *b, int columns, int size,
                         float *out, ptrdiff_t stride) {
    for (; left > 4 || left == 3; left -= 3, a += 3, out += 3 * stride)
        dots_tile(a, 3, b, columns, size, out, stride);
    for (; left > 1; left -= 2, a += 2, out += 2 * stride)
        dots_tile(a, 2, b, columns, size, out, stride);
    if (left) dots_tile(a, 1, b, columns, size, out, stride);
}

/* `b` is read once, so it should be the larger. */
static void dots(float *const *a, int a_count, float *const *b, int left, int size, float *out,
                 int stride) {
    for (; left >= TILE_COLUMNS; left -= TILE_COLUMNS, b += TILE_COLUMNS, out += TILE_COLUMNS)
        dots_columns(a, a_count, b, TILE_COLUMNS, size, out, stride);
    EACH(n, TILE_COLUMNS) if (n && n == left) dots_columns(a, a_count, b, n, size, out, stride);
}

/* ---- accumulate ---- */

typedef struct {
    float *const *to, *const *from;
    const signed char *const *from_bytes;
    const float *weight, *scale;
    ptrdiff_t from_count, i_stride, j_stride;
    int is_of_bytes;
} weighted_sum;

INLINE vec load_term(weighted_sum sum, ptrdiff_t j, ptrdiff_t at, int width) {
    return sum.is_of_bytes ? v_load_bytes(sum.from_bytes[j] + at) : load_some(sum.from[j] + at, width);
}

/* `columns` vectors of each row, from `at` on. The last starts `back` floats early. */
INLINE void accumulate_tile(weighted_sum sum, int rows, ptrdiff_t at, int columns, int back,
                            int width) {
    vec totals[SUMS], held[SUMS];
    const float *weight = sum.weight;
    ptrdiff_t places[SUMS];
    EACH(c, columns) places[c] = c * LANES - (c == columns - 1 ? back : 0);
    EACH(k, rows * columns) totals[k] = v_set(0);
    for (ptrdiff_t j = 0; j < sum.from_count; j++, weight += sum.j_stride) {
        if (rows <= columns) {
            EACH(i, rows) held[i] = v_set(weight[i * sum.i_stride]);
            EACH(c, columns) {
                vec x = load_term(sum, j, at + places[c], width);
                if (rows > 1) IN_REGISTER(x);
                EACH(i, rows) totals[i * columns + c] = v_fma(held[i], x, totals[i * columns + c]);
            }
        } else {
            EACH(c, columns) held[c] = load_term(sum, j, at + places[c], width);
            EACH(i, rows) EACH(c, columns) totals[i * columns + c] =
                v_fma(v_set(weight[i * sum.i_stride]), held[c], totals[i * columns + c]);
        }
    }
    EACH(i, rows) EACH(c, columns) {
        float *to = sum.to[i] + at + places[c];
        vec factor = v_set(sum.scale ? sum.scale[i] : 1);
        if (c == columns - 1) factor = v_mul(factor, ones_in_last(LANES - back));
        store_some(to, v_fma(factor, totals[i * columns + c], load_some(to, width)), width);
    }
}

INLINE void accumulate_band(weighted_sum sum, int rows, int size) {
    const int most = rows == 1 ? 8 : SUMS / rows;
    if (size < LANES) accumulate_tile(sum, rows, 0, 1, 0, size);
    for (int at = 0, columns; size >= LANES && at < size; at += columns * LANES) {
        /* The last two tiles share evenly, since a narrow one cannot hide its latency. */
        int left = (size - at + LANES - 1) / LANES;
        columns = left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
        int back = columns == left ? -size & (LANES - 1) : 0;
#define TILE(n) accumulate_tile(sum, rows, at, n, back, LANES)
        SWITCH(columns, most, TILE)
    }
}

static void accumulate(float *const *to, int to_count, float *const *from, int from_count,
                       int size, const float *weight, int i_stride, int j_stride,
                       const float *scale) {
    for (int i = 0, rows; i < to_count; i += rows) {
        weighted_sum sum = {to + i, from, NULL, weight + (ptrdiff_t)i * i_stride,
                            scale ? scale + i : NULL, from_count, i_stride, j_stride, 0};
        rows = to_count - i <= 6 ? to_count - i : 4;
#define BAND(n) accumulate_band(sum, n, size)
        SWITCH(rows, 6, BAND)
    }
}

static void accumulate_bytes(float *to, const signed char *const *from, int from_count, int size,
                             const float *weight) {
    weighted_sum sum = {&to, NULL, from, weight, NULL, from_count, 0, 1, 1};
    accumulate_band(sum, 1, size);
}

static void scale(float *to, const float *from, int size, float factor) {
    if (!size) return;
    const int last = size > LANES ? size - LANES : 0;
    vec end = load_some(from + last, size); /* It is read first, since `to` may be `from`. */
    for (int at = 0; at < last; at += LANES) v_store(to + at, v_mul(v_load(from + at), v_set(factor)));
    store_some(to + last, v_mul(end, v_set(factor)), size);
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

static void logistic(float *scores, int rows, int columns, int stride, const float *hits,
                     const float *trials, float *log_likelihood) {
    const vec zero = v_set(0), one = v_set(1);
    for (int i = 0; i < rows; i++, scores += stride) {
        vec total = zero;
        for (int at = 0; at < columns; at += LANES) {
            vec s = load_some(scores + at, columns - at), e = exp_within(v_min(s, v_sub(zero, s)));
            vec h = load_some(hits + at, columns - at), n = load_some(trials + at, columns - at);
            vec sigmoid = v_div(v_if_negative(s, e, one), v_add(one, e));
            v_store(scores + at, v_sub(h, v_mul(n, sigmoid)));
            if (log_likelihood) total = v_add(total, log_likelihood_of(s, e, h, n));
        }
        if (log_likelihood) log_likelihood[i] = sum_of(total);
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
    sink[0] = sum_of(sums[11]);
    return 2.0 * 12 * LANES * rounds;
}

const mpsg_primitives TABLE = {NAME, dots, accumulate, accumulate_bytes, scale, logistic, softmax,
                               skip_gram, burn};
