/* The dense arithmetic under the training and inference loops.
 *
 * Matrices are passed as arrays of row pointers, so that a step can work on rows scattered over
 * the model without copying them. Rows need no alignment and no padding.
 */
#ifndef MPSG_PRIMITIVES_H
#define MPSG_PRIMITIVES_H

#if defined(__x86_64__) || defined(_M_X64)
#define MPSG_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define MPSG_ARM 1
#else
#error "mpsg_gensim needs an x86-64 or AArch64 processor"
#endif

#if defined(__GNUC__)
#define mpsg_prefetch(address) __builtin_prefetch(address)
#elif defined(MPSG_X86)
#include <xmmintrin.h>
#define mpsg_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define mpsg_prefetch(address) ((void)(address))
#endif

/* A row of scores has room for a multiple of this many floats: the widest vector. */
#define MPSG_PADDING 16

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
