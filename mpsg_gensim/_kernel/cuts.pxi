"""Where a word's usages part into senses.

Two meanings are often bridged by usages that lie between them, as "the west bank" lies between the
river and the money, so that the means of the two halves look alike. A cut is therefore judged by
its *cores*: the two least alike runs of usages, which pay for those that they leave out.
"""

cdef struct Cutting:
    double common, smallness, left_out, min_share, loyalty


cdef struct Cut:
    double likeness
    int a, b  # The usages whose line it is.
    int first_end, second_start  # The cores are the two ends of that line.


# Added to the likeness of a core with too few uses, which is then cut off only as a last resort.
cdef double TOO_LIGHT = 100


@cython.final
cdef class Cutter(Memory):
    """Working memory for one word at a time, whose uses have `width` dimensions."""

    cdef Cutting rules
    cdef int width, max_usages, size, first_earlier
    cdef double total_mass, least_mass
    cdef const float* masses
    cdef double[:, ::1] products, cosines
    cdef Cut* best_cuts  # Of each group.
    # The usages in hand, in a line; and over the first so many of them, running sums.
    cdef int* line
    cdef int* earlier_sums
    cdef double[::1] places, mass_sums
    cdef double[:, ::1] product_sums

    def __cinit__(self, int width, int max_usages, rules):
        if min(width, max_usages) < 1:
            raise ValueError("cutting needs dimensions and usages")
        self.width, self.max_usages, self.rules = width, max_usages, rules
        self.products, self.cosines, self.product_sums = np.zeros((3, *[max_usages + 1] * 2))
        self.line = self.ints(max_usages)
        self.earlier_sums = self.ints(max_usages + 1)
        self.best_cuts = <Cut*>self.take(max_usages, sizeof(Cut))
        self.places, self.mass_sums = np.zeros((2, max_usages + 1))

    def cuts(
        self, means, masses, int earlier, int fewest, int most, double distinct, double min_uses
    ):
        """Cut one group of usages in two, again and again, at the least likeness that is left.

        No cut depends on `distinct`, so a higher one can never give fewer.

        Args:
            means, masses: Each usage's mean use, (usages, width), and the weight of its uses.
            earlier: How many of them, at the end, are senses from earlier text.
            fewest, most: The limits on the number of groups.
            distinct: Beyond `fewest`, only cores that are less alike than this are cut apart.
            min_uses: The weight that a core needs.

        Returns:
            The group of each usage, as a row before the first cut and a row after each.
        """
        cdef int k, group, made = 1, size = len(masses)
        cdef float* rows = floats_of(means, "means", (size, self.width))
        self.masses = floats_of(masses, "masses", (size,))
        if not (0 <= earlier <= size <= self.max_usages and 1 <= fewest <= min(most, size)):
            raise ValueError("there must be between `fewest` and max_usages usages")
        cdef int[:, ::1] groups = np.zeros((min(most, size), size), np.int32)
        cdef Cut* best = self.best_cuts
        with nogil:
            self.size, self.first_earlier = size, size - earlier
            self._compare(rows)
            self.least_mass = max(min_uses, self.rules.min_share * self.total_mass)
            best[0] = self._best_cut(&groups[0, 0], 0)
            while made < groups.shape[0]:
                group = 0
                for k in range(made):
                    if best[k].likeness < best[group].likeness:
                        group = k
                if made >= fewest and not best[group].likeness < distinct:
                    break
                groups[made, :] = groups[made - 1]
                self._cut(best[group], &groups[made, 0], group, made)
                best[group] = self._best_cut(&groups[made, 0], group)
                best[made] = self._best_cut(&groups[made, 0], made)
                made += 1
        return groups.base[:made]

    cdef void _compare(self, float* means) noexcept nogil:
        """Fill `cosines`, and `products` of weighted means, with what all have in common."""
        cdef int a, b
        cdef double product
        self.total_mass = 0
        for a in range(self.size):
            self.total_mass += self._mass(a)
            for b in range(a, -1, -1):
                product = dot(means + a * self.width, means + b * self.width, self.width)
                product = (product + self.rules.common) * self._mass(a) * self._mass(b)
                self.products[a, b] = self.products[b, a] = product
                self.cosines[a, b] = self.cosines[b, a] = product / sqrt(
                    self.products[a, a] * self.products[b, b]
                )

    cdef Cut _best_cut(self, const int* groups, int group) noexcept nogil:
        """Each pair of the group's usages puts all of it in a line, with a core at each end."""
        cdef Cut best = Cut(INFINITY, 0, 0, 0, 0)
        cdef int a, b, count, first_end, second_start
        cdef double likeness
        for a in range(self.size):
            for b in range(a + 1, self.size):
                if not groups[a] == groups[b] == group:
                    continue
                count = self._line_up(groups, group, a, b)
                for first_end in range(1, count):
                    for second_start in range(first_end, count):
                        likeness = self._likeness(first_end, second_start, count, best.likeness)
                        if likeness < best.likeness:
                            best = Cut(likeness, a, b, first_end, second_start)
        return best

    cdef int _line_up(self, const int* groups, int group, int a, int b) noexcept nogil:
        """Sort the group from the likest to `a` to the likest to `b`, and fill the running sums."""
        cdef int usage, i, j, count = 0
        cdef double row
        for usage in range(self.size):
            if groups[usage] == group:
                self.places[usage] = self.cosines[b, usage] - self.cosines[a, usage]
                i, count = count, count + 1
                while i and self.places[self.line[i - 1]] > self.places[usage]:
                    self.line[i], i = self.line[i - 1], i - 1
                self.line[i] = usage
        for i in range(count):
            usage, row = self.line[i], 0
            self.mass_sums[i + 1] = self.mass_sums[i] + self._mass(usage)
            self.earlier_sums[i + 1] = self.earlier_sums[i] + (usage >= self.first_earlier)
            for j in range(count):
                row += self.products[usage, self.line[j]]
                self.product_sums[i + 1, j + 1] = self.product_sums[i, j + 1] + row
        return count

    cdef double _likeness(self, int end, int start, int count, double to_beat) noexcept nogil:
        """The cosine of the cores before `end` and from `start`, raised if they are small."""
        cdef double first = self.mass_sums[end]
        cdef double second = self.mass_sums[count] - self.mass_sums[start]
        cdef bint first_is_old = self.earlier_sums[end] > 0
        cdef bint second_is_old = self.earlier_sums[count] > self.earlier_sums[start]
        cdef double likeness = self._product(0, end, start, count) / sqrt(
            self._product(0, end, 0, end) * self._product(start, count, start, count)
        )
        if first_is_old and second_is_old:
            likeness -= self.rules.loyalty
        elif min(first, second) < self.least_mass:
            likeness += TOO_LIGHT
        cdef double size = 2 * min(first, second) / self.total_mass
        cdef double kept = (first + second) / self.mass_sums[count]
        cdef double smallness = self.rules.smallness, left_out = self.rules.left_out
        if likeness + smallness * (1 - size) + left_out * (1 - kept) > to_beat:  # -log x >= 1 - x
            return INFINITY
        return likeness - smallness * log(size) - left_out * log(kept)

    cdef void _cut(self, Cut cut, int* groups, int group, int new_group) noexcept nogil:
        """Move the second core to a new group, with the usages between that are liker to it."""
        cdef int i, count = self._line_up(groups, group, cut.a, cut.b)
        cdef int end = cut.first_end, start = cut.second_start
        cdef double to_first, first = sqrt(self._product(0, end, 0, end))
        cdef double second = sqrt(self._product(start, count, start, count))
        for i in range(end, count):
            to_first = self._product(i, i + 1, 0, end) / first
            if i >= start or self._product(i, i + 1, start, count) / second >= to_first:
                groups[self.line[i]] = new_group

    cdef inline double _product(self, int a, int a_end, int b, int b_end) noexcept nogil:
        """That of the weighted sums of two runs of the line."""
        return (
            self.product_sums[a_end, b_end] - self.product_sums[a, b_end]
            - self.product_sums[a_end, b] + self.product_sums[a, b]
        )

    cdef inline double _mass(self, int usage) noexcept nogil:
        return self.masses[usage] + 0.01  # So that an empty one still has a direction.
