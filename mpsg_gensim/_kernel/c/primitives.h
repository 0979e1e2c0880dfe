/* The dense arithmetic under the training and inference loops.
 *
 * Matrices are passed as arrays of row pointers, so that a step can work on rows scattered over
 * the model without copying them. Rows need no alignment and no padding.
 */
#ifndef MPSG_PRIMITIVES_H
#define MPSG_PRIMITIVES_H

#if defined(__x86_64__) || defined(_M_X64)
#define MPSG_X86 1
/* Intel's names differ only by the width, which each instruction set's file fills in. */
#define v_set INTEL(set1)
#define v_load INTEL(loadu)
#define v_store INTEL(storeu)
#define v_add INTEL(add)
#define v_sub INTEL(sub)
#define v_mul INTEL(mul)
#define v_div INTEL(div)
#define v_min INTEL(min)
#define v_max INTEL(max)
#elif !defined(__aarch64__) && !defined(_M_ARM64)
#error "mpsg_gensim needs an x86-64 or AArch64 processor"
#endif

#if defined(__GNUC__)
#define mpsg_prefetch(address) __builtin_prefetch(address)
#define mpsg_prefetch_to_write(address) __builtin_prefetch(address, 1)
#elif defined(MPSG_X86)
#include <xmmintrin.h>
#define mpsg_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define mpsg_prefetch_to_write mpsg_prefetch
#else
#define mpsg_prefetch(address) ((void)(address))
#define mpsg_prefetch_to_write mpsg_prefetch
#endif

/* The hardware's own prefetcher takes over in longer rows. */
#define MPSG_FETCH_ROW(fetch, row, size)                                  \
    do {                                                                  \
        fetch(row);                                                       \
        if (size > 16) fetch(row + 16);                                   \
        if (size > 32) fetch(row + 32), fetch(row + 48);                  \
        if (size > 64) fetch(row + 64), fetch(row + 80), fetch(row + 96); \
        fetch(row + (size < 128 ? size - 1 : 112));                       \
    } while (0)
#define mpsg_prefetch_row(row, size) MPSG_FETCH_ROW(mpsg_prefetch, (row), (size))

/* A row of scores has room for a multiple of this many floats: the widest vector. */
#define MPSG_PADDING 16

/* What `skip_gram` works on: inputs that all predict the same outputs. More inputs in one step
 * would overshoot on the rows that they share. */
#define MPSG_WINDOW_INPUTS 12
typedef struct {
    float **inputs, **outputs;
    int num_inputs, num_outputs, size;
    const float *locks; /* A factor for each input's move. */
    const float *hits;  /* Each output's right answer, 0 or 1. */
    float alpha;

    /* Or else, for up to six inputs, each has its own binomial at each output: the caller then fills
     * `hit_of_score`, and points this at the trials. Both run output by output. */
    const float *trial_of_score;

    /* Rows that the next steps change, to fetch meanwhile. */
    float **upcoming;
    int num_upcoming;

    /* Room for MPSG_WINDOW_INPUTS floats an output, and MPSG_PADDING more. */
    float *errors, *hit_of_score;

    /* Sums over all calls. `probe` stays 0 until a score is not finite. */
    int wants_likelihood;
    double log_likelihood;
    float probe;
} mpsg_window;

typedef struct {
    const char *name;

    /* out[i * stride + j] = a[i] . b[j] */
    void (*dots)(float *const *a, int a_count, float *const *b, int b_count, int size,
                 float *out, int stride);

    /* to[i] += scale[i] * (sum over j of weight[i * i_stride + j * j_stride] * from[j]).
     * `scale` may be NULL for ones. A row that stands twice in `to` gets both sums. */
    void (*accumulate)(float *const *to, int to_count, float *const *from, int from_count,
                       int size, const float *weight, int i_stride, int j_stride,
                       const float *scale);

    /* to += sum over j of weight[j] * from[j], for rows of signed bytes, which may be read up to
     * MPSG_PADDING past their end. */
    void (*accumulate_bytes)(float *to, const signed char *const *from, int from_count, int size,
                             const float *weight);

    /* to = factor * from */
    void (*scale)(float *to, const float *from, int size, float factor);

    /* Column j of each row is the logit of a binomial with hits[j] successes in trials[j].
     * Replaces the logit by the derivative of its log-likelihood, and writes each row's
     * log-likelihood unless that pointer is NULL. */
    void (*logistic)(float *scores, int rows, int columns, int stride, const float *hits,
                     const float *trials, float *log_likelihood);

    /* Replaces each column by softmax(sharpness * column + offsets). */
    void (*softmax)(float *scores, int rows, int columns, int stride, float sharpness,
                    const float *offsets);

    /* The three products of a step, and its sigmoid, in one. The inputs go in two halves if they
     * are more than six, and the second half sees the outputs as the first has left them. */
    void (*skip_gram)(mpsg_window *window);

    /* Runs `rounds` times 12 independent multiply-adds on registers and returns the number of
     * floating-point operations: the core's peak, for benchmarks. */
    double (*burn)(int rounds, float *sink);
} mpsg_primitives;

/* The instruction sets that this processor and its OS can run, narrowest first; then NULL. */
const mpsg_primitives *mpsg_supported(int index);

/* Dying priors and posteriors go denormal, which is slow. Returns the state to restore. */
unsigned long long mpsg_flush_denormals(void);
void mpsg_restore_denormals(unsigned long long state);

#endif
