/* Sixteen lanes: AVX-512 Foundation. */
#include "primitives.h"

#ifdef MPSG_X86
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma,prfchw"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f,avx2,fma,prfchw")
#endif

#define LANES 16
#define REGISTERS 32
#define TABLE mpsg_avx512
#define NAME "avx512"
typedef __m512 vec;
#define INTEL(name) _mm512_##name##_ps
#define v_fma INTEL(fmadd)

static inline vec v_if_negative(vec x, vec yes, vec no) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(x, v_set(0), _CMP_LT_OQ), no, yes);
}
static inline vec v_to_exponent(vec x) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(x), 23));
}
static inline vec v_load_bytes(const signed char *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from)));
}
static inline vec fold_two(vec a, vec b) {
    return v_add(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
}
/* Within each quarter first, where one shuffle serves two of the four. */
static inline void v_sum_each(float *out, vec a, vec b, vec c, vec d) {
    vec ab = fold_two(a, b), cd = fold_two(c, d);
    vec quarters = v_add(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xEE));
    __m256 high = _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(quarters), 1));
    __m256 halves = _mm256_add_ps(_mm512_castps512_ps256(quarters), high);
    _mm_storeu_ps(out, _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1)));
}
static inline vec v_load_first(const float *from, int count) {
    if (count == 4) return _mm512_zextps128_ps512(_mm_loadu_ps(from));
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}

#include "primitives_body.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
