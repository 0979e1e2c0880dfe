"""The compiled loops: one module, so that the C compiler can inline across its parts.

An object with working memory serves one thread. `_senses/learning/` explains each one's `rules`.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, exp, expf, hypotf, log, logf, sqrt, sqrtf
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import os

import numpy as np

cdef extern from "c/gil.h":
    pass

include "simd.pxi"
include "memory.pxi"
include "step.pxi"
include "copies.pxi"
include "tree_top.pxi"
include "train.pxi"
include "passages.pxi"
include "encoder.pxi"
include "tabled.pxi"
include "infer.pxi"
include "scans.pxi"
include "products.pxi"
include "usages.pxi"
include "cuts.pxi"
include "sides.pxi"
include "senses.pxi"
include "nearby.pxi"
