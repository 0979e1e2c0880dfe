/* Stands in for <immintrin.h> in `check.sh avx512`. */
#define MPSG_EMULATED
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe's versions of these touch all sixteen lanes in memory, which the processor's do not. */
#undef _mm512_maskz_loadu_ps
#undef _mm512_mask_storeu_ps
#define _mm512_maskz_loadu_ps masked_load
#define _mm512_mask_storeu_ps masked_store

static inline __m512 masked_load(unsigned mask, const float *from) {
    float lanes[16];
    for (int i = 0; i < 16; i++) lanes[i] = mask >> i & 1 ? from[i] : 0;
    return _mm512_loadu_ps(lanes);
}

static inline void masked_store(float *to, unsigned mask, __m512 x) {
    float lanes[16];
    _mm512_storeu_ps(lanes, x);
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) to[i] = lanes[i];
}

/* Debian's SIMDe lacks these. */
#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi8_epi32(x) \
    ((__m512i) __builtin_convertvector((signed char __attribute__((vector_size(16))))(x), __v16si))
#define _mm512_cvtepi32_ps(x) __builtin_convertvector((__v16si)(x), __m512)
#undef _mm512_zextps128_ps512
#define _mm512_zextps128_ps512(x) _mm512_insertf32x4(_mm512_setzero_ps(), x, 0)
