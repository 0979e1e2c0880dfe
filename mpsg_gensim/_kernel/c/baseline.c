/* Four lanes, on what every 64-bit processor has: SSE2 or NEON. */
#include "primitives.h"

#define LANES 4
#define REGISTERS 16
#define TABLE mpsg_baseline

#ifdef MPSG_X86
#include <emmintrin.h>

#define NAME "sse2"
typedef __m128 vec;
#define INTEL(name) _mm_##name##_ps

static inline vec v_fma(vec a, vec b, vec c) { return v_add(v_mul(a, b), c); }
static inline vec v_if_negative(vec x, vec yes, vec no) {
    vec mask = _mm_cmplt_ps(x, _mm_setzero_ps());
    return _mm_or_ps(_mm_and_ps(mask, yes), _mm_andnot_ps(mask, no));
}
static inline vec v_to_exponent(vec x) {
    return _mm_castsi128_ps(_mm_slli_epi32(_mm_castps_si128(x), 23));
}
static inline vec v_load_bytes(const signed char *from) {
    __m128i bytes = _mm_loadl_epi64((const __m128i *)from), twice = _mm_unpacklo_epi8(bytes, bytes);
    return _mm_cvtepi32_ps(_mm_srai_epi32(_mm_unpacklo_epi16(twice, twice), 24));
}
static inline void v_sum_each(float *out, vec a, vec b, vec c, vec d) {
    _MM_TRANSPOSE4_PS(a, b, c, d);
    v_store(out, v_add(v_add(a, b), v_add(c, d)));
}
static inline vec v_from(float a, float b, float c) { return _mm_setr_ps(a, b, c, 0); }

#else
#include <arm_neon.h>

#define NAME "neon"
typedef float32x4_t vec;
#define v_set vdupq_n_f32
#define v_load vld1q_f32
#define v_store vst1q_f32
#define v_add vaddq_f32
#define v_sub vsubq_f32
#define v_mul vmulq_f32
#define v_div vdivq_f32
#define v_min vminq_f32
#define v_max vmaxq_f32

static inline vec v_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
static inline vec v_if_negative(vec x, vec yes, vec no) { return vbslq_f32(vcltzq_f32(x), yes, no); }
static inline vec v_to_exponent(vec x) {
    return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x), 23));
}
static inline vec v_load_bytes(const signed char *from) {
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vld1_s8(from)))));
}
static inline void v_sum_each(float *out, vec a, vec b, vec c, vec d) {
    v_store(out, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)));
}
static inline vec v_from(float a, float b, float c) {
    return vsetq_lane_f32(c, vsetq_lane_f32(b, vsetq_lane_f32(a, v_set(0), 0), 1), 2);
}

#endif

static inline vec v_load_first(const float *from, int count) {
    return v_from(from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0);
}

#include "primitives_body.h"
