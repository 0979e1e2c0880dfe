"""A word's usages: a mixture of many fine components over its uses.

    P(k | use) is proportional to prior_k exp(sharpness * direction_k . use)

There are more than any word has senses, so that a rare sense gets one of its own.
"""

cdef enum:
    USES_AT_ONCE = 32  # So the M-step finds in the cache what the E-step has read.


cdef struct Mixing:
    int power_rounds, rounds
    float start_sharpness, min_share, max_weight


cdef struct Component:
    float mass, uses  # The weight of its uses, and their number.
    const float* earlier_mean  # From earlier text, which no E-step can take away.
    float earlier_mass


@cython.final
cdef class Mixture(Memory):
    """Working memory for one word at a time, whose uses have `width` dimensions."""

    cdef Mixing rules
    cdef float sharpness
    cdef int width, max_uses, max_components, stride, num_uses, size
    cdef float** uses
    cdef float* weights
    cdef Component* components
    cdef float** directions
    cdef float** totals  # Of each component's uses, weighted.
    cdef float* log_priors
    cdef float** posteriors
    cdef float** shares
    cdef float* ones
    cdef int* groups
    cdef float* masses  # Of the groups that may still be halved; or else 0.
    cdef float** members
    cdef float* parts  # The members' weights, which add up to 1.
    cdef float* squares
    cdef int* member_uses
    cdef float* along

    def __cinit__(self, int width, int max_uses, int max_components, float sharpness, rules):
        if min(width, max_uses, max_components) < 1:
            raise ValueError("a mixture needs dimensions, uses and components")
        self.rules = rules
        self.width, self.sharpness, self.max_components = width, sharpness, max_components
        self.max_uses, self.stride = max_uses, padded(max_uses)
        cdef int room = max_components
        self.components = <Component*>self.take(room, sizeof(Component))
        self.uses = self.matrix(max_uses, width)  # They are read often enough to be worth aligning.
        self.directions = self.matrix(room, width)
        self.totals = self.matrix(room, width)
        self.log_priors = self.floats(room)
        self.posteriors = self.matrix(room, max_uses)
        self.shares = self.matrix(room, max_uses)
        self.groups, self.members = self.ints(max_uses), self.pointers(max_uses)
        self.parts, self.masses = self.floats(max_uses), self.floats(room)
        self.along, self.squares = self.floats(max_uses), self.floats(max_uses)
        self.member_uses = self.ints(max_uses)
        self.ones = self.hold_floats(np.ones(max_uses, np.float32), "ones", (max_uses,))

    def fit(self, uses, weights, earlier_means, earlier_masses, int fewest, int most, int min_uses):
        """Find the usages of one word. Its earlier senses are components too, and come last.

        Args:
            uses, weights: A sample, (uses, width), and how much each use counts; their mean is 1.
            earlier_means, earlier_masses: The mean use of each earlier sense, and how many uses of
                the sample it is worth.
            fewest, most: The limits on the number of new components.
            min_uses: There is at most one for so many uses, and one with half as many is dropped.

        Returns:
            For each component: its mean use, the weight of its uses, their number, and its
            posterior for each use.
        """
        cdef int earlier = len(earlier_masses), count = len(uses), use, _
        cdef float* rows = floats_of(uses, "uses", (count, self.width))
        cdef float* means = floats_of(earlier_means, "earlier_means", (earlier, self.width))
        cdef float* masses = floats_of(earlier_masses, "earlier_masses", (earlier,))
        self.weights = floats_of(weights, "weights", (count,))
        if not 1 <= count <= self.max_uses:
            raise ValueError("a word needs between 1 and max_uses uses")
        if not (0 <= fewest <= most <= self.max_components - earlier and fewest + earlier):
            raise ValueError("fewest and most must allow between 1 and max_components components")
        with nogil:
            denormals = flush_denormals()
            self.num_uses = count
            for use in range(count):
                memcpy(self.uses[use], rows + <size_t>use * self.width, self.width * sizeof(float))
            self._start(max(min(most, count // max(min_uses, 1)), fewest))
            self._add_earlier(means, masses, earlier)
            if self.size > earlier:
                self._round(self.rules.start_sharpness, False)
            else:
                self._round(self.sharpness, True)
            for _ in range(1, self.rules.rounds if self.size > 1 else 0):
                if self.size - earlier > fewest:
                    self._drop_lightest(self.size - earlier, 0.5 * min_uses)
                self._round(self.sharpness, True)
            restore_denormals(denormals)
        return self.pooled(np.arange(self.size, dtype=np.int32))

    def pooled(self, groups):
        """The last `fit`'s answer, with those components as one that are in the same group."""
        cdef const int* group = <int*>data_of(groups, "groups", np.int32, (self.size,))
        cdef int k, count = 0
        for k in range(self.size):
            if not 0 <= group[k] < self.size:
                raise ValueError("groups must run from 0 to below the number of components")
            count = max(count, group[k] + 1)
        cdef float[:, ::1] means = np.zeros((count, self.width), np.float32)
        cdef float[:, ::1] posteriors = np.zeros((count, self.num_uses), np.float32)
        cdef float[::1] masses = np.zeros(count, np.float32), uses = np.zeros(count, np.float32)
        for k in range(self.size):
            masses[group[k]] += self.components[k].mass
            uses[group[k]] += self.components[k].uses
            add_row(&means[group[k], 0], self.totals[k], self.width, 1)
            add_row(&posteriors[group[k], 0], self.posteriors[k], self.num_uses, 1)
        for k in range(count):
            simd.scale(&means[k, 0], &means[k, 0], self.width, 1 / (masses[k] + <float>1e-20))
        return means.base, masses.base, uses.base, posteriors.base

    # The start

    cdef void _start(self, int count) noexcept nogil:
        """Halve the heaviest group of uses until there are `count`, and make each a component."""
        cdef int k, use
        memset(self.groups, 0, self.num_uses * sizeof(int))
        for use in range(self.num_uses if count > 1 else 0):
            self.squares[use] = dot(self.uses[use], self.uses[use], self.width)
        self.size, self.masses[0] = 1, 1
        while self.size < count and (k := self._heaviest_group()) >= 0:
            if self._halve(k):
                self.size += 1
            else:  # Its uses are identical, as in a line that the text repeats.
                self.masses[k] = 0
        self.size = count
        for k in range(count):
            self.components[k].earlier_mean, self.components[k].earlier_mass = NULL, 0
            self._reset(k)
            # The first round asks only for its direction.
            sum_rows(self.totals[k], self.members, self._list_members(k), self.width, self.parts)

    cdef int _heaviest_group(self) noexcept nogil:
        """Of those that may still be halved; or else -1."""
        cdef int k, heaviest = -1
        for k in range(self.size):
            if self.masses[k] > (self.masses[heaviest] if heaviest >= 0 else 0):
                heaviest = k
        return heaviest

    cdef bint _halve(self, int group) noexcept nogil:
        """Cut it through its mean, across its first principal axis. Chance has no part in it."""
        cdef float* axis = self.directions[0]
        cdef int i, half, _, beyond = 0, count = self._list_members(group)
        if count < 2:
            return False
        self._point_to_farthest(axis, count)
        for _ in range(self.rules.power_rounds):
            self._turn_to_spread(axis, count)
        self._project_members(axis, count)
        for i in range(count):
            beyond += self.along[i] > 0
        if not 0 < beyond < count:
            return False
        self.masses[group] = self.masses[self.size] = 0
        for i in range(count):
            half = self.size if self.along[i] > 0 else group
            self.groups[self.member_uses[i]] = half
            self.masses[half] += self.weights[self.member_uses[i]]
        return True

    cdef int _list_members(self, int group) noexcept nogil:
        """Returns how many there are."""
        cdef int i, use, count = 0
        cdef float mass = 0
        for use in range(self.num_uses):
            self.member_uses[count] = use
            count += self.groups[use] == group
        for i in range(count):
            use = self.member_uses[i]
            self.members[i], self.parts[i] = self.uses[use], self.weights[use]
            mass += self.weights[use]
        simd.scale(self.parts, self.parts, count, 1 / mass)
        return count

    cdef void _point_to_farthest(self, float* axis, int count) noexcept nogil:
        """From the members' mean to the one that is farthest from it."""
        cdef float square, most = -INFINITY
        cdef int i, farthest = 0
        sum_rows(axis, self.members, count, self.width, self.parts)
        simd.dots(&axis, 1, self.members, count, self.width, self.along, 0)
        for i in range(count):
            square = self.squares[self.member_uses[i]] - 2 * self.along[i]
            if square > most:
                most, farthest = square, i
        for i in range(self.width):
            axis[i] = self.members[farthest][i] - axis[i]

    cdef void _turn_to_spread(self, float* axis, int count) noexcept nogil:
        """One round of power iteration."""
        cdef int i
        self._project_members(axis, count)
        for i in range(count):
            self.along[i] *= self.parts[i]
        sum_rows(axis, self.members, count, self.width, self.along)
        resize(axis, axis, self.width, 1)

    cdef void _project_members(self, float* axis, int count) noexcept nogil:
        """Fill `along` with each member's place on the axis, from their mean."""
        simd.dots(&axis, 1, self.members, count, self.width, self.along, 0)
        cdef float mean = dot(self.along, self.parts, count)
        cdef int i
        for i in range(count):
            self.along[i] -= mean

    cdef void _add_earlier(self, const float* means, const float* masses, int count) noexcept nogil:
        cdef int k
        for k in range(count):
            self.components[self.size].earlier_mean = means + <size_t>k * self.width
            self.components[self.size].earlier_mass = masses[k]
            self._reset(self.size)
            self.size += 1

    # EM

    cdef void _round(self, float sharpness, bint with_priors) noexcept nogil:
        cdef int k, count, first = 0
        for k in range(self.size):
            resize(self.directions[k], self.totals[k], self.width, 1)
            self.log_priors[k] = logf(self.components[k].uses + <float>1e-6) if with_priors else 0
            self._reset(k)
        while count := min(self.num_uses - first, USES_AT_ONCE):
            self._e_step(first, count, sharpness)
            self._m_step(first, count)
            first += count
        # Priors count each use alike (equation 8); directions discount bursts.
        for k in range(self.size):
            self.components[k].uses += dot(self.posteriors[k], self.ones, first)
            self.components[k].mass += dot(self.posteriors[k], self.weights, first)

    cdef void _e_step(self, int first, int count, float sharpness) noexcept nogil:
        """Fill these uses' columns of `posteriors`, which has a row for each component."""
        cdef float* columns = self.posteriors[0] + first
        cdef float** uses = self.uses + first
        simd.dots(self.directions, self.size, uses, count, self.width, columns, self.stride)
        simd.softmax(columns, self.size, count, self.stride, sharpness, self.log_priors)

    cdef void _m_step(self, int first, int count) noexcept nogil:
        """Add these uses to the totals."""
        cdef float* posteriors
        cdef int k, use
        for k in range(self.size):
            posteriors = self.posteriors[k] + first
            for use in range(count):
                self.shares[k][use] = posteriors[use] * self.weights[first + use]
        simd.accumulate(
            self.totals, self.size, self.uses + first, count, self.width,
            self.shares[0], self.stride, 1, NULL,
        )

    cdef void _reset(self, int k) noexcept nogil:
        """Leave a component with only what it has from earlier text."""
        cdef Component* each = &self.components[k]
        each.uses, each.mass = each.earlier_mass, each.earlier_mass
        if each.earlier_mean:
            simd.scale(self.totals[k], each.earlier_mean, self.width, each.earlier_mass)
        else:
            memset(self.totals[k], 0, self.width * sizeof(float))

    cdef void _drop_lightest(self, int among, float min_uses) noexcept nogil:
        """Of the first so many components, if it has too few uses. The rest keep their order."""
        cdef float support, least = max(min_uses, self.rules.min_share * self.num_uses)
        cdef int k, lightest = -1
        for k in range(among):
            support = min(self.components[k].mass, self.rules.max_weight * self.components[k].uses)
            if support < least:
                least, lightest = support, k
        if lightest >= 0:
            self.size -= 1
            for k in range(lightest, self.size):
                self.components[k] = self.components[k + 1]
                self.totals[k], self.totals[k + 1] = self.totals[k + 1], self.totals[k]
