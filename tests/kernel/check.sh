#!/usr/bin/env bash
# Builds the extensions another way, in a copy of the checkout, and runs their tests there.
#
#   tests/kernel/check.sh sanitizers|aarch64|avx512|clang [pytest arguments]
#
# PYTHON names the interpreter, which needs Cython, setuptools and the test extra.
# BUILD_DIR names a folder to keep the builds in, so that a second run is quick.
set -euo pipefail

copy_checkout() {
    tar -C "$checkout" -c --exclude='./.*' --exclude=./build --exclude='*.so' \
        --exclude=__pycache__ . | tar -x
}

build() {
    "$python" setup.py --quiet build_ext --inplace
}

sanitizers() {
    local flags="-fsanitize=address,undefined -fno-sanitize-recover=all"
    CC=gcc CFLAGS="$flags -g1 -fno-wrapv -fno-omit-frame-pointer" LDFLAGS="$flags" build
    # Python is not instrumented, so the runtime is loaded first, with the C++ library whose
    # exceptions it intercepts. A report ends the process, so pytest must not hold it back.
    LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
        PYTHONMALLOC=malloc "$python" -m pytest --capture=sys \
        tests/kernel tests/corpus "$@"
}

clang() {
    CC=clang LDSHARED="clang -shared" build
    "$python" -m pytest tests/kernel "$@"
}

# SIMDe implements the AVX-512 intrinsics in portable C, here on top of AVX2.
avx512() {
    local sources=mpsg_gensim/_kernel/c
    cp tests/kernel/emulated_avx512.h $sources
    sed -i -e 's/avx512f,//' -e 's/<immintrin.h>/"emulated_avx512.h"/' $sources/avx512.c
    sed -i 's/__builtin_cpu_supports("avx512f")/1/' $sources/dispatch.c
    CFLAGS="-mavx2 -mfma -Wno-psabi -Werror=implicit-function-declaration" build
    MPSG_SIMD=avx512 "$python" -m pytest tests/kernel "$@"
}

# Debian's arm64 Python, fetched with a private apt state: the host's packages are left alone.
unpack_arm64_python() {
    local apt=(
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status"
        -o Dir::Cache="$work/apt" -o Debug::NoLocking=1
    )
    mkdir -p apt/{lists,archives}/partial
    touch apt/status
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends \
        python3-numpy python3-pytest libpython3-dev
    for package in apt/archives/*.deb; do dpkg-deb --extract "$package" unpacking; done
    [[ -e unpacking/lib ]] || ln -s usr/lib unpacking/lib
    mv unpacking sysroot
}

aarch64() {
    local root=$work/sysroot kernel=mpsg_gensim/_kernel
    local libraries=$root/usr/lib/aarch64-linux-gnu
    [[ -d $root ]] || unpack_arm64_python
    "$python" setup.py --quiet --version >/dev/null # Only translates the Cython to C.
    aarch64-linux-gnu-gcc -O3 -DNDEBUG -shared -fPIC -I $kernel -I "$root"/usr/include/python3.*/ \
        -idirafter "$root/usr/include" build/cython/$kernel/loops.c $kernel/c/*.c -o $kernel/loops.so
    # With -0 this script is sys.executable, so the tests can start more interpreters.
    cat >python-arm64 <<END
#!/bin/sh
exec qemu-aarch64 -0 "$work/python-arm64" -L "$root" -E PYTHONHOME="$root/usr" \\
    -E LD_LIBRARY_PATH="$libraries/blas:$libraries/lapack" "$root/usr/bin/python3" -s "\$@"
END
    chmod +x python-arm64
    # The learning tests and tests/conftest.py need gensim.
    MPSG_SIMD=neon ./python-arm64 -m pytest --confcutdir=tests/kernel \
        --ignore=tests/kernel/test_kernel_learning.py tests/kernel "$@"
}

mode=${1:-}
if [[ ! $mode =~ ^(sanitizers|aarch64|avx512|clang)$ ]]; then
    echo "usage: $0 sanitizers|aarch64|avx512|clang [pytest arguments]" >&2
    exit 2
fi
checkout=$(cd "$(dirname "$0")/../.." && pwd)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
if [[ -z ${BUILD_DIR:-} ]]; then
    BUILD_DIR=$(mktemp -d)
    trap 'rm -rf "$BUILD_DIR"' EXIT
fi
mkdir -p "$BUILD_DIR/$mode"
cd "$BUILD_DIR/$mode"
work=$PWD
export PYTHONPATH=$work OPENBLAS_NUM_THREADS=1
copy_checkout
"$@"
