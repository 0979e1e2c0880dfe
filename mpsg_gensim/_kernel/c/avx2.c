/* Eight lanes: AVX2 with FMA. Haswell, which alone lacks PREFETCHW, passes over it. */
#include "primitives.h"

#ifdef MPSG_X86
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,prfchw"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2,fma,prfchw")
#endif

#define LANES 8
#define REGISTERS 16
#define TABLE mpsg_avx2
#define NAME "avx2"
typedef __m256 vec;
#define INTEL(name) _mm256_##name##_ps
#define v_fma INTEL(fmadd)

static inline vec v_if_negative(vec x, vec yes, vec no) { return _mm256_blendv_ps(no, yes, x); }
static inline vec v_to_exponent(vec x) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(x), 23));
}
static inline vec v_load_bytes(const signed char *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}
static inline __m128 fold(vec x) {
    return _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
}
static inline __m128 fold_two(__m128 a, __m128 b) {
    return _mm_add_ps(_mm_unpacklo_ps(a, b), _mm_unpackhi_ps(a, b));
}
/* Shuffles and adds take fewer operations than the processor's own horizontal add. */
static inline void v_sum_each(float *out, vec a, vec b, vec c, vec d) {
    __m128 ab = fold_two(fold(a), fold(b)), cd = fold_two(fold(c), fold(d));
    _mm_storeu_ps(out, _mm_add_ps(_mm_movelh_ps(ab, cd), _mm_movehl_ps(cd, ab)));
}
static inline vec v_load_first(const float *from, int count) {
    static const int masks[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    if (count == 4) return _mm256_zextps128_ps256(_mm_loadu_ps(from));
    return _mm256_maskload_ps(from, _mm256_loadu_si256((const __m256i *)(masks + 8 - count)));
}

#include "primitives_body.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
