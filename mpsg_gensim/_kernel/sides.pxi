"""The evidence that a split is real: both sides of a use tell of its sense.

A mixture finds groups in noise too. But there, what the left of a use says of its group has
nothing to do with what its right says.
"""


def split_windows(windows):
    """Each window with only its left, and each with only its right: (2, uses, WIDTH).

    A use at the edge of its line lends the far half of the side that it has to the other.
    """
    cdef const int* ids = windows_of(windows, None)
    cdef int[:, :, ::1] out = np.full((2, len(windows), WIDTH), END, np.int32)
    cdef const int* centre
    cdef Py_ssize_t use
    cdef int side, step, length, kept, at
    with nogil:
        for use in range(out.shape[1]):
            centre = ids + use * WIDTH + REACH
            for side in range(2):
                step, length = 2 * side - 1, 0
                while length < REACH and centre[step * (length + 1)] >= 0:
                    length += 1
                kept = length if centre[-step] >= 0 else (length + 1) // 2
                for at in range(kept + 1):
                    out[side, use, REACH + step * at] = centre[step * at]
                for at in range(kept + 1, length + 1):
                    out[1 - side, use, REACH - step * (at - kept)] = centre[step * at]
    return out.base


def agreement(left, right, weights, posteriors):
    """For each sense, the correlation between what the two sides of the uses say of it.

    Args:
        left, right: The uses of `split_windows`, (uses, width).
        weights: How much each use counts.
        posteriors: (senses, uses).
    """
    cdef int senses = len(posteriors), count = len(weights), k, use
    cdef Memory memory = Memory()
    cdef float* worth = floats_of(weights, "weights", (count,))
    cdef float** members = memory.hold_rows(posteriors, "posteriors", (senses, count))
    cdef float** lefts = memory.hold_rows(left, "left", (count, None))
    cdef int width = left.shape[1]
    cdef float** rights = memory.hold_rows(right, "right", (count, width))
    # Row k weighs the uses of sense k against the others; the last row gives their plain mean.
    cdef float** contrasts = memory.matrix(senses + 1, count)
    cdef float** axes = memory.matrix(2 * (senses + 1), width)
    cdef float** scores = memory.matrix(2 * (senses + 1), count)
    cdef float** right_scores = scores + senses + 1
    cdef double[::1] out = np.empty(senses)
    cdef float share, total = 0
    with nogil:
        for use in range(count):
            total += worth[use]
        simd.scale(contrasts[senses], worth, count, 1 / total)
        for k in range(senses):
            share = dot(members[k], contrasts[senses], count)
            for use in range(count):
                contrasts[k][use] = contrasts[senses][use] * (members[k][use] - share)
        score_side(lefts, count, width, contrasts, senses, axes, scores)
        score_side(rights, count, width, contrasts, senses, axes + senses + 1, right_scores)
        for k in range(senses):
            out[k] = correlation(scores[k], right_scores[k], contrasts[senses], count)
    return out.base


cdef void score_side(
    float** side, int count, int width, float** contrasts, int senses, float** axes, float** scores
) noexcept nogil:
    """How far each use lies along each sense's axis, as the other uses alone would draw it."""
    cdef int k, use
    cdef float own
    simd.accumulate(axes, senses + 1, side, count, width, contrasts[0], padded(count), 1, NULL)
    simd.dots(axes, senses + 1, side, count, width, scores[0], padded(count))
    cdef float mean_square = dot(axes[senses], axes[senses], width)
    for use in range(count):
        own = dot(side[use], side[use], width) - 2 * scores[senses][use] + mean_square
        for k in range(senses):
            scores[k][use] -= own * contrasts[k][use]


cdef double correlation(float* a, float* b, float* shares, int count) noexcept nogil:
    cdef double mean_a = 0, mean_b = 0, aa = 0, bb = 0, ab = 0
    cdef int use
    for use in range(count):
        mean_a += shares[use] * a[use]
        mean_b += shares[use] * b[use]
    for use in range(count):
        aa += shares[use] * (a[use] - mean_a) ** 2
        bb += shares[use] * (b[use] - mean_b) ** 2
        ab += shares[use] * (a[use] - mean_a) * (b[use] - mean_b)
    return ab / sqrt(aa * bb + 1e-30)
