"""Builds the Cython extensions; everything else is declared in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNEL = Path("mpsg_gensim/_kernel")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
}
# GCC and Clang take the instruction set from a pragma in each file. MSVC needs a flag.
MSVC_ARCHITECTURES = {"avx2.c": "/arch:AVX2", "avx512.c": "/arch:AVX512"}


def paths(folder: Path, pattern: str) -> list[str]:
    return [path.as_posix() for path in sorted(folder.glob(pattern))]


def extension(source: str) -> Extension:
    name = source.removesuffix(".pyx").replace("/", ".")
    c_sources = paths(KERNEL, "c/*.c") if name.endswith(".loops") else []
    return Extension(
        name,
        [source, *c_sources],
        include_dirs=[KERNEL.as_posix()],
        depends=paths(KERNEL, "c/*.h"),
    )


class BuildExtensions(build_ext):
    def build_extensions(self) -> None:
        if self.compiler.compiler_type == "msvc":
            self.compile_file_by_file()
        else:
            self.parallel = self.parallel or os.cpu_count()
            for each in self.extensions:
                # Python's own flags are lost if the user sets CFLAGS, as conda does.
                each.extra_compile_args = ["-O3", "-fwrapv", "-DNDEBUG"]
        super().build_extensions()

    def compile_file_by_file(self) -> None:
        compile_all = self.compiler.compile

        def compile_each(sources: list[str], **options: object) -> list[str]:
            objects = []
            for source in sources:
                flag = MSVC_ARCHITECTURES.get(Path(source).name)
                flags = [flag] if flag and self.plat_name == "win-amd64" else []
                objects += compile_all([source], **{**options, "extra_postargs": flags})
            return objects

        self.compiler.compile = compile_each


extensions = [extension(source) for source in paths(Path("mpsg_gensim"), "**/*.pyx")]
processes = os.cpu_count() if sys.platform == "linux" else 0  # Elsewhere each would run this file.
setup(
    ext_modules=cythonize(
        extensions, nthreads=processes, compiler_directives=DIRECTIVES, build_dir="build/cython"
    ),
    cmdclass={"build_ext": BuildExtensions},
)
