"""A word's usages: a mixture of many fine components over its uses.

    P(k | use) is proportional to prior_k exp(sharpness * direction_k . use)

There are more than any word has senses, so that a rare sense gets one of its own.
"""

cimport cython
from libc.math cimport INFINITY, logf
from libc.string cimport memset

import numpy as np

from .simd cimport (
    Primitives,
    Scratch,
    active_primitives,
    data_of,
    dot,
    flush_denormals,
    padded,
    resize,
    restore_denormals,
    rows_of,
)


cdef enum:
    BLOCK = 32  # The M-step takes uses while the E-step's reading of them is still in the cache.


# `_senses/learning/recipe.py` explains these.
cdef struct Rules:
    int power_rounds, rounds
    float start_sharpness, min_share, max_weight


cdef struct Component:
    float* total  # Of its uses, weighted.
    float mass, uses  # Their weights, and their number.
    const float* earlier_mean  # From earlier text, which no E-step can take away.
    float earlier_mass


@cython.final
cdef class Mixture:
    """Working memory for one word at a time. Each thread needs its own.

    Args:
        width: The dimensions of a use.
        max_uses, max_components: The most that any call will ask for.
    """

    cdef const Primitives* simd
    cdef Scratch scratch
    cdef Rules rules
    cdef float sharpness
    cdef int width, max_uses, max_components, stride, num_uses, size
    cdef float** uses
    cdef float* weights
    cdef Component* components
    cdef float** directions
    cdef float** totals
    cdef float* log_priors
    cdef float** posteriors
    cdef float** shares
    cdef float* ones
    cdef int* groups
    cdef float* masses  # Of the groups that may still be halved; or else 0.
    cdef float** members
    cdef float* member_weights
    cdef float* squares
    cdef int* member_uses
    cdef float* along

    def __cinit__(self, int width, int max_uses, int max_components, float sharpness, rules):
        if min(width, max_uses, max_components) < 1:
            raise ValueError("a mixture needs dimensions, uses and components")
        self.simd, self.scratch, self.rules = active_primitives(), Scratch(), rules
        self.width, self.sharpness, self.max_components = width, sharpness, max_components
        self.max_uses, self.stride = max_uses, padded(max_uses)
        cdef int k, room = max_components
        cdef float** rows = self.scratch.matrix(room, width)
        self.components = <Component*>self.scratch.take(room, sizeof(Component))
        for k in range(room):
            self.components[k].total = rows[k]
        self.uses = self.scratch.pointers(max_uses)
        self.directions = self.scratch.matrix(room, width)
        self.totals = self.scratch.pointers(room)
        self.log_priors = self.scratch.floats(room)
        self.posteriors = self.scratch.matrix(room, max_uses)
        self.shares = self.scratch.matrix(room, max_uses)
        self.groups, self.members = self.scratch.ints(max_uses), self.scratch.pointers(max_uses)
        self.member_weights, self.masses = self.scratch.floats(max_uses), self.scratch.floats(room)
        self.along, self.ones = self.scratch.floats(max_uses), self.scratch.floats(max_uses)
        self.squares = self.scratch.floats(max_uses)
        self.member_uses = self.scratch.ints(max_uses)
        for k in range(max_uses):
            self.ones[k] = 1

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
        cdef float* rows = <float*>data_of(uses, "uses", np.float32, (count, self.width))
        cdef float* means = <float*>data_of(
            earlier_means, "earlier_means", np.float32, (earlier, self.width)
        )
        cdef float* masses = <float*>data_of(
            earlier_masses, "earlier_masses", np.float32, (earlier,)
        )
        self.weights = <float*>data_of(weights, "weights", np.float32, (count,))
        if not 1 <= count <= self.max_uses:
            raise ValueError("a word needs between 1 and max_uses uses")
        if not (0 <= fewest <= most <= self.max_components - earlier and fewest + earlier):
            raise ValueError("fewest and most must allow between 1 and max_components components")
        with nogil:
            denormals = flush_denormals()
            self.num_uses = count
            for use in range(count):
                self.uses[use] = rows + <size_t>use * self.width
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
        cdef Scratch scratch = Scratch()
        means, masses, counts, posteriors = [
            np.zeros(shape, np.float32)
            for shape in ((count, self.width), count, count, (count, self.num_uses))
        ]
        cdef float** mean_rows = rows_of(means, "means", (None, None), scratch)
        cdef float** posterior_rows = rows_of(posteriors, "posteriors", (None, None), scratch)
        cdef float* mass = <float*>data_of(masses, "masses", np.float32, (None,))
        cdef float* uses = <float*>data_of(counts, "counts", np.float32, (None,))
        for k in range(self.size):
            mass[group[k]] += self.components[k].mass
            uses[group[k]] += self.components[k].uses
            self._add(mean_rows[group[k]], self.components[k].total, self.width)
            self._add(posterior_rows[group[k]], self.posteriors[k], self.num_uses)
        for k in range(count):
            self.simd.scale(mean_rows[k], mean_rows[k], self.width, 1 / (mass[k] + <float>1e-20))
        return means, masses, counts, posteriors

    cdef inline void _add(self, float* to, float* row, int size) noexcept nogil:
        self.simd.accumulate(&to, 1, &row, 1, size, self.ones, 0, 0, NULL)

    # The start

    cdef void _start(self, int count) noexcept nogil:
        """Halve the heaviest group of uses until there are `count`, and make each a component."""
        cdef int k, use
        memset(self.groups, 0, self.num_uses * sizeof(int))
        for use in range(self.num_uses if count > 1 else 0):
            self.squares[use] = dot(self.simd, self.uses[use], self.uses[use], self.width)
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
            self._sum_members(self.totals[k], self._list_members(k), self.member_weights)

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
        """The group's uses, with weights that add up to 1. Returns how many."""
        cdef int i, use, count = 0
        cdef float mass = 0
        for use in range(self.num_uses):
            self.member_uses[count] = use
            count += self.groups[use] == group
        for i in range(count):
            use = self.member_uses[i]
            self.members[i], self.member_weights[i] = self.uses[use], self.weights[use]
            mass += self.weights[use]
        self.simd.scale(self.member_weights, self.member_weights, count, 1 / mass)
        return count

    cdef void _point_to_farthest(self, float* axis, int count) noexcept nogil:
        """From the members' mean to the one that is farthest from it."""
        cdef float square, most = -INFINITY
        cdef int i, farthest = 0
        self._sum_members(axis, count, self.member_weights)
        self.simd.dots(&axis, 1, self.members, count, self.width, self.along, 0)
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
            self.along[i] *= self.member_weights[i]
        self._sum_members(axis, count, self.along)
        resize(self.simd, axis, axis, self.width, 1)

    cdef void _project_members(self, float* axis, int count) noexcept nogil:
        """Fill `along` with each member's place on the axis, from their mean."""
        self.simd.dots(&axis, 1, self.members, count, self.width, self.along, 0)
        cdef float mean = dot(self.simd, self.along, self.member_weights, count)
        cdef int i
        for i in range(count):
            self.along[i] -= mean

    cdef void _sum_members(self, float* out, int count, const float* factors) noexcept nogil:
        memset(out, 0, self.width * sizeof(float))
        self.simd.accumulate(&out, 1, self.members, count, self.width, factors, 0, 1, NULL)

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
            resize(self.simd, self.directions[k], self.components[k].total, self.width, 1)
            self.log_priors[k] = logf(self.components[k].uses + <float>1e-6) if with_priors else 0
            self._reset(k)
        while count := min(self.num_uses - first, BLOCK):
            self._e_step(first, count, sharpness)
            self._m_step(first, count)
            first += count
        # Priors count each use alike (equation 8); directions discount bursts.
        for k in range(self.size):
            self.components[k].uses += dot(self.simd, self.posteriors[k], self.ones, first)
            self.components[k].mass += dot(self.simd, self.posteriors[k], self.weights, first)

    cdef void _e_step(self, int first, int count, float sharpness) noexcept nogil:
        """Fill these uses' columns of `posteriors`, which has a row for each component."""
        cdef float* columns = self.posteriors[0] + first
        self.simd.dots(
            self.directions, self.size, self.uses + first, count, self.width, columns, self.stride
        )
        self.simd.softmax(columns, self.size, count, self.stride, sharpness, self.log_priors)

    cdef void _m_step(self, int first, int count) noexcept nogil:
        """Add these uses to the totals."""
        cdef float* posteriors
        cdef int k, use
        for k in range(self.size):
            posteriors = self.posteriors[k] + first
            for use in range(count):
                self.shares[k][use] = posteriors[use] * self.weights[first + use]
        self.simd.accumulate(
            self.totals, self.size, self.uses + first, count, self.width,
            self.shares[0], self.stride, 1, NULL,
        )

    cdef void _reset(self, int k) noexcept nogil:
        """Leave a component with only what it has from earlier text."""
        cdef Component* each = &self.components[k]
        self.totals[k], each.uses, each.mass = each.total, each.earlier_mass, each.earlier_mass
        if each.earlier_mean:
            self.simd.scale(each.total, each.earlier_mean, self.width, each.earlier_mass)
        else:
            memset(each.total, 0, self.width * sizeof(float))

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
                self.components[k], self.components[k + 1] = (
                    self.components[k + 1], self.components[k]
                )
