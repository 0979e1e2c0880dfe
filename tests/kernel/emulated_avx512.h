/* Stands in for <immintrin.h> in `check.sh avx512`. */
#define MPSG_EMULATED
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe's version of this reads all sixteen lanes from memory, which the processor's does not. */
#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps masked_load

static inline __m512 masked_load(unsigned mask, const float *from) {
    float lanes[16];
    for (int i = 0; i < 16; i++) lanes[i] = mask >> i & 1 ? from[i] : 0;
    return _mm512_loadu_ps(lanes);
}

/* Debian's SIMDe lacks these. */
#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi8_epi32(x) \
    ((__m512i) __builtin_convertvector((signed char __attribute__((vector_size(16))))(x), __v16si))
#define _mm512_cvtepi32_ps(x) __builtin_convertvector((__v16si)(x), __m512)
#undef _mm512_zextps128_ps512
#define _mm512_zextps128_ps512(x) _mm512_insertf32x4(_mm512_setzero_ps(), x, 0)
