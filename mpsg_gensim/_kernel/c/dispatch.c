/* Asks the processor what it can run. */
#include <stddef.h>

#include "primitives.h"

extern const mpsg_primitives mpsg_baseline;

#ifdef MPSG_X86
#include <xmmintrin.h>

extern const mpsg_primitives mpsg_avx2, mpsg_avx512;

#ifdef _MSC_VER
#include <windows.h>

static int has_avx2(void) { return IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE); }
static int has_avx512(void) { return IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE); }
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
