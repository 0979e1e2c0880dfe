"""Passes over the encoded text: sampling each word's uses, and counting its neighbours."""


def choose_uses(
    Ids ids not None, int64_t start, int first_word, int64_t[:, ::1] plan not None,
    int64_t[::1] positions not None,
):
    """Go on drawing a sample of each word's uses: one from each of as many equal runs of them.

    It does not depend on the seed, so models differ only by their word vectors. The place within
    a run is scrambled, or a text that repeats itself could show just one of its senses.

    Args:
        ids: The text from position `start` on.
        plan: A row for each word from `first_word` on: the uses wanted, the uses in all, and where
            in `positions` its sample starts. Three more columns start as 0, and are updated.
    """
    cdef Py_ssize_t at
    cdef size_t row
    cdef Plan* word
    if plan.shape[1] != 6:
        raise ValueError("plan must have six columns")
    with nogil:
        for at in range(ids.shape[0]):
            row = <Py_ssize_t>ids[at] - first_word
            if row >= <size_t>plan.shape[0]:
                continue
            word = <Plan*>&plan[row, 0]
            if not 0 <= word.taken < word.wanted:
                continue
            if not word.passed:
                word.next = next_choice(word)
            if word.passed == word.next and 0 <= word.first + word.taken < positions.shape[0]:
                positions[word.first + word.taken] = start + at
                word.taken += 1
                word.next = next_choice(word)
            word.passed += 1


cdef struct Plan:
    int64_t wanted, total, first, taken, passed, next


cdef inline int64_t next_choice(const Plan* word) noexcept nogil:
    cdef int64_t start = word.taken * word.total // word.wanted
    cdef int64_t stop = (word.taken + 1) * word.total // word.wanted
    cdef uint64_t state = (<uint64_t>word.total << 32) + word.taken
    return start + random_below(&state, <unsigned>(stop - start))


def count_neighbours(
    int previous, Ids ids not None, const int[::1] ranks not None, int first_rank,
    float[:, :, ::1] counts not None,
):
    """Count the pairs of neighbours in a text of known words and ENDs.

    Args:
        previous: The code before the first.
        ranks: Each word's place by frequency.
        counts: For each word from `first_rank` on and each side, left then right, a column for
            the end of the line and one for each of the commonest words.
    """
    check_ids(&ids[0], ids.shape[0], ranks.shape[0])
    if counts.shape[1] != 2 or previous >= ranks.shape[0]:
        raise ValueError("counts must have two sides, and the previous word a rank")
    cdef size_t words = counts.shape[0], columns = counts.shape[2]
    cdef Py_ssize_t at, left, right = -1 if previous <= END else ranks[previous]
    with nogil:
        for at in range(ids.shape[0]):
            left, right = right, -1 if ids[at] <= END else ranks[ids[at]]
            if <size_t>(right - first_rank) < words and <size_t>(left + 1) < columns:
                counts[right - first_rank, 0, left + 1] += 1
            if <size_t>(left - first_rank) < words and <size_t>(right + 1) < columns:
                counts[left - first_rank, 1, right + 1] += 1
