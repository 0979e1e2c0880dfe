/* Asks the processor what it can run. */
#include <stddef.h>

#include "primitives.h"

extern const mpsg_primitives mpsg_baseline;

#ifdef MPSG_X86
#include <xmmintrin.h>

extern const mpsg_primitives mpsg_avx2, mpsg_avx512;

#ifdef _MSC_VER
#include <intrin.h>

static int has_features(unsigned leaf_7_bits, unsigned saved_registers) {
    const int fma_and_xsave = 1 << 12 | 1 << 27;
    int info[4];
    __cpuid(info, 1);
    if ((info[2] & fma_and_xsave) != fma_and_xsave) return 0;
    if ((_xgetbv(0) & saved_registers) != saved_registers) return 0;
    __cpuidex(info, 7, 0);
    return ((unsigned)info[1] & leaf_7_bits) == leaf_7_bits;
}
/* All that /arch lets the compiler use: BMI1 and BMI2 with AVX2, and five parts of AVX-512. */
#define AVX2_BMI1_BMI2 (1u << 5 | 1u << 3 | 1u << 8)
#define AVX512_F_DQ_CD_BW_VL (1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31)
static int has_avx2(void) { return has_features(AVX2_BMI1_BMI2, 0x06); }
static int has_avx512(void) { return has_features(AVX2_BMI1_BMI2 | AVX512_F_DQ_CD_BW_VL, 0xe6); }
#else
/* These builtins also check that the OS saves the wide registers. */
static int has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
static int has_avx512(void) { return has_avx2() && __builtin_cpu_supports("avx512f"); }
#endif

const mpsg_primitives *mpsg_supported(int index) {
    if (index == 0) return &mpsg_baseline;
    if (index == 1 && has_avx2()) return &mpsg_avx2;
    if (index == 2 && has_avx512()) return &mpsg_avx512;
    return NULL;
}

unsigned long long mpsg_flush_denormals(void) {
    const unsigned flush_results_and_inputs = 0x8040, state = _mm_getcsr();
    _mm_setcsr(state | flush_results_and_inputs);
    return state;
}
void mpsg_restore_denormals(unsigned long long state) { _mm_setcsr((unsigned)state); }

#else

const mpsg_primitives *mpsg_supported(int index) { return index == 0 ? &mpsg_baseline : NULL; }

/* AArch64 cores handle denormals at full speed. */
unsigned long long mpsg_flush_denormals(void) { return 0; }
void mpsg_restore_denormals(unsigned long long state) { (void)state; }

#endif
