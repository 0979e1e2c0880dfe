"""The products that the space is fitted to. With BLAS, workers would contend with its threads."""

cdef enum:
    ROWS_AT_ONCE = 48


def chosen_product(left, Positions left_choices not None, right, Positions right_choices not None):
    """`left[left_choices].T @ right[right_choices]`. Each row of the shorter enters just once."""
    if len(left_choices) != len(right_choices):
        raise ValueError("both sides need a choice for each use")
    if len(right) < len(left):
        return chosen_product(right, right_choices, left, left_choices).T
    cdef Memory memory = Memory()
    cdef float** lefts = memory.hold_rows(left, "left", (None, None))
    cdef float** rights = memory.hold_rows(right, "right", (None, None))
    cdef size_t rows = len(left), right_rows = len(right), first = 0, count, i
    cdef int use, met, uses = len(left_choices), size = left.shape[1], width = right.shape[1]
    product = np.zeros((size, width), np.float32)
    cdef float** out = memory.hold_rows(product, "product", (size, width))
    cdef float** sums = memory.matrix(ROWS_AT_ONCE, width)
    cdef float** partners = memory.pointers(uses)
    cdef int* last_use = memory.ints(rows)  # Each row's uses form a chain, counted from 1.
    cdef int* earlier_use = memory.ints(uses)
    cdef float one = 1
    with nogil:
        for use in range(uses):
            if <size_t>left_choices[use] >= rows or <size_t>right_choices[use] >= right_rows:
                raise ValueError("a choice is not a row")
            earlier_use[use], last_use[left_choices[use]] = last_use[left_choices[use]], use + 1
        while count := min(rows - first, ROWS_AT_ONCE):
            memset(sums[0], 0, count * padded(width) * sizeof(float))
            for i in range(count):
                use, met = last_use[first + i], 0
                while use:
                    partners[met] = rights[right_choices[use - 1]]
                    use, met = earlier_use[use - 1], met + 1
                simd.accumulate(sums + i, 1, partners, met, width, &one, 0, 0, NULL)
            simd.accumulate(out, size, sums, count, width, lefts[first], 1, size, NULL)
            first += count
    return product
