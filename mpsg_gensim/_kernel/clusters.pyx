"""How many senses a word has: a mixture over its uses.

    P(k | use) is proportional to prior_k exp(sharpness * direction_k . use)

It starts with more components than any word needs, so that a rare sense gets one of its own, and
goes down a ladder, one fewer on each rung, to the first mixture whose components are all distinct.
No rung depends on what counts as distinct, so asking for less can never give fewer senses.
"""

cimport cython
from libc.math cimport INFINITY, logf, sqrtf
from libc.string cimport memcpy, memset

import numpy as np

from .simd cimport (
    Primitives,
    Scratch,
    active_primitives,
    data_of,
    flush_denormals,
    padded,
    resize,
    restore_denormals,
)


cdef enum:
    BLOCK = 32  # The M-step takes uses while the E-step's reading of them is still in the cache.


# `_senses/recipe.py` explains these.
cdef struct Rules:
    int components, spare_components, uses_per_component, power_rounds, start_rounds, rounds
    float start_sharpness, settled, min_uses, min_share, max_weight
    float merge_passage_weight, common, smallness, loyalty, min_new_share


cdef struct Component:
    float* total  # Of its uses, weighted.
    float mass, uses  # Their weights, and their number.
    float* earlier_total  # The same from earlier text, which no E-step can take away.
    float earlier_mass
    bint is_kept


@cython.final
cdef class Mixture:
    """Working memory for one word at a time. Each thread needs its own.

    Args:
        width, rank: The dimensions of a use, and how many of the first are its passage.
        max_uses, max_senses: The most that any call will ask for.
    """

    cdef const Primitives* simd
    cdef Scratch scratch
    cdef Rules rules
    cdef float sharpness, new_share, least_support
    cdef int width, rank, max_uses, max_senses, stride, num_uses, size
    cdef float** uses
    cdef float* weights
    cdef Component* components
    cdef float** directions
    cdef float** totals
    cdef float* log_priors
    cdef float** posteriors
    cdef float** sums
    cdef float** products
    cdef float** passage_products
    cdef float* ones
    cdef int* groups
    cdef int* is_whole
    cdef float** members
    cdef float* member_weights
    cdef float* along

    def __cinit__(self, int width, int rank, int max_uses, int max_senses, float sharpness, rules):
        if not 1 <= rank <= width or min(max_uses, max_senses) < 1:
            raise ValueError("a mixture needs dimensions, uses and senses")
        self.simd, self.scratch, self.rules = active_primitives(), Scratch(), rules
        self.width, self.rank, self.sharpness = width, rank, sharpness
        self.max_uses, self.max_senses, self.stride = max_uses, max_senses, padded(max_uses)
        cdef int k, room = max_senses + self._most_components(max_senses)
        cdef float** rows = self.scratch.matrix(2 * room, width)
        self.components = <Component*>self.scratch.take(room, sizeof(Component))
        for k in range(room):
            self.components[k].total, self.components[k].earlier_total = rows[k], rows[room + k]
        self.uses = self.scratch.pointers(max_uses)
        self.directions = self.scratch.matrix(room, width)
        self.totals = self.scratch.pointers(room)
        self.log_priors = self.scratch.floats(room)
        self.posteriors = self.scratch.matrix(room, max_uses)
        self.sums = self.scratch.matrix(2, room)
        self.products = self.scratch.matrix(room, room)
        self.passage_products = self.scratch.matrix(room, room)
        self.groups, self.members = self.scratch.ints(max_uses), self.scratch.pointers(max_uses)
        self.member_weights, self.is_whole = self.scratch.floats(max_uses), self.scratch.ints(room)
        self.along, self.ones = self.scratch.floats(max_uses), self.scratch.floats(max_uses)
        for k in range(max_uses):
            self.ones[k] = 1

    def fit(self, uses, weights, earlier_means, earlier_uses, int fewest, int most, float distinct):
        """Find the senses of one word.

        Args:
            uses, weights: A sample, and how much each use counts; their mean is 1.
            earlier_means, earlier_uses: The mean use of each earlier sense, and how many uses of
                the sample it is worth. If there are several, they go only into one another.
            fewest, most: The limits on the number of senses. If both are the number of earlier
                ones, these are only refitted, and keep their order.
            distinct: Components that are less alike than this are different senses.

        Returns:
            Each sense's mean use, its prior, and its posterior for each use.
        """
        cdef int earlier = len(earlier_uses), count = len(uses)
        cdef float* rows = <float*>data_of(uses, "uses", np.float32, (count, self.width))
        cdef float* means = <float*>data_of(
            earlier_means, "earlier_means", np.float32, (earlier, self.width)
        )
        cdef float* masses = <float*>data_of(earlier_uses, "earlier_uses", np.float32, (earlier,))
        cdef int use
        cdef float all_uses
        self.weights = <float*>data_of(weights, "weights", np.float32, (count,))
        if not 1 <= count <= self.max_uses:
            raise ValueError("a word needs between 1 and max_uses uses")
        if not 1 <= fewest <= most <= self.max_senses or earlier > self.max_senses:
            raise ValueError("fewest and most must rise from 1 to at most max_senses")
        with nogil:
            denormals = flush_denormals()
            self.num_uses, self.size, all_uses = count, 0, count
            for use in range(earlier):
                all_uses += masses[use]
            self.new_share = max(count / all_uses, self.rules.min_new_share)
            self.least_support = self.new_share * max(
                self.rules.min_uses, self.rules.min_share * all_uses
            )
            for use in range(count):
                self.uses[use] = rows + <size_t>use * self.width
            if not fewest == most == earlier:
                self._start(fewest, most)
            self._add_earlier(means, masses, earlier)
            self._descend(fewest, most, distinct)
            self._aim(True)
            self._e_step(0, count, self.sharpness)
            restore_denormals(denormals)
        return self._result()

    cdef inline int _most_components(self, int most) noexcept nogil:
        return max(self.rules.components, most + self.rules.spare_components)

    # The start

    cdef void _start(self, int fewest, int most) noexcept nogil:
        """Halve the heaviest group until there are enough, and fit them with equal priors."""
        cdef int k, use, count = min(
            self._most_components(most),
            <int>(self.num_uses / (self.rules.uses_per_component * self.new_share)),
        )
        memset(self.groups, 0, self.num_uses * sizeof(int))
        count, self.size = max(count, fewest), 1
        memset(self.is_whole, 0, count * sizeof(int))
        while self.size < count and (k := self._heaviest_group()) >= 0:
            if self._halve(k):
                self.size += 1
            else:  # Its uses are identical, as in a line that the text repeats.
                self.is_whole[k] = True
        self.size = count
        for k in range(self.size):
            memset(self.components[k].earlier_total, 0, self.width * sizeof(float))
            self.components[k].earlier_mass, self.components[k].is_kept = 0, False
            for use in range(self.num_uses):
                self.posteriors[k][use] = self.groups[use] == k
        self._forget_uses()
        self._m_step(0, self.num_uses)
        if self.size > 1:
            self._refit(self.rules.start_rounds, self.rules.start_sharpness, False)

    cdef int _heaviest_group(self) noexcept nogil:
        """Of those that may still be halved; or else -1."""
        cdef float* masses = self.log_priors
        cdef int k, use, heaviest = -1
        memset(masses, 0, self.size * sizeof(float))
        for use in range(self.num_uses):
            masses[self.groups[use]] += self.weights[use]
        for k in range(self.size):
            if not self.is_whole[k] and (heaviest < 0 or masses[k] > masses[heaviest]):
                heaviest = k
        return heaviest

    cdef bint _halve(self, int group) noexcept nogil:
        """Cut it through its mean, across its first principal axis. Chance has no part in it."""
        cdef float* axis = self.directions[0]
        cdef int i, use, _, beyond = 0, count = self._list_members(group)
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
        i = 0
        for use in range(self.num_uses):
            if self.groups[use] == group:
                self.groups[use] = self.size if self.along[i] > 0 else group
                i += 1
        return True

    cdef int _list_members(self, int group) noexcept nogil:
        """The group's uses, with weights that add up to 1. Returns how many."""
        cdef int use, count = 0
        for use in range(self.num_uses):
            self.members[count], self.member_weights[count] = self.uses[use], self.weights[use]
            count += self.groups[use] == group
        cdef float mass = self._dot(self.member_weights, self.ones, count)
        self.simd.scale(self.member_weights, self.member_weights, count, 1 / mass)
        return count

    cdef void _point_to_farthest(self, float* axis, int count) noexcept nogil:
        """From the members' mean to the one that is farthest from it."""
        cdef float square, most = -INFINITY
        cdef int i, farthest = 0
        self._sum_members(axis, count, self.member_weights)
        self.simd.dots(&axis, 1, self.members, count, self.width, self.along, 0)
        for i in range(count):
            square = self._dot(self.members[i], self.members[i], self.width) - 2 * self.along[i]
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
        cdef float mean = self._dot(self.along, self.member_weights, count)
        cdef int i
        for i in range(count):
            self.along[i] -= mean

    cdef void _sum_members(self, float* out, int count, const float* factors) noexcept nogil:
        memset(out, 0, self.width * sizeof(float))
        self.simd.accumulate(&out, 1, self.members, count, self.width, factors, 0, 1, NULL)

    cdef void _add_earlier(self, const float* means, const float* masses, int count) noexcept nogil:
        cdef Component* added
        cdef int k
        for k in range(count):
            added = &self.components[self.size + k]
            self.simd.scale(added.total, means + <size_t>k * self.width, self.width, masses[k])
            memcpy(added.earlier_total, added.total, self.width * sizeof(float))
            added.mass = added.uses = added.earlier_mass = masses[k]
            added.is_kept = count > 1
        self.size += count

    # The ladder

    cdef void _descend(self, int fewest, int most, float distinct) noexcept nogil:
        cdef int first, second
        cdef bint has_removed = False
        while True:
            # A removed component's uses move at once, or all the pieces of a sense could go.
            if has_removed or self.size <= most:
                self._refit(self.rules.rounds if self.size <= most else 1, self.sharpness, True)
            if self.size == fewest:
                return
            first = self._too_light()
            has_removed = first >= 0
            if has_removed:
                self._remove(first)
            elif self._most_alike(&first, &second) >= distinct or self.size > most:
                self._merge(first, second)
            else:
                return

    cdef int _too_light(self) noexcept nogil:
        """The lightest component, if it has too few uses for a sense; or else -1."""
        cdef float support, least = self.least_support
        cdef int k, lightest = -1
        for k in range(self.size):
            support = min(self.components[k].mass, self.rules.max_weight * self.components[k].uses)
            if support < least and not self.components[k].is_kept:
                least, lightest = support, k
        return lightest

    cdef float _most_alike(self, int* first, int* second) noexcept nogil:
        """The highest likeness: the cosine of two mean uses, raised if one has a small share."""
        cdef float likeness, lighter, highest = -INFINITY, even_share = 0
        cdef int a, b
        self._multiply_means()
        first[0], second[0] = 0, 1
        for a in range(self.size):
            even_share += self.components[a].mass / self.size
        for a in range(self.size):
            for b in range(a):
                likeness = self.products[a][b] / sqrtf(self.products[a][a] * self.products[b][b])
                lighter = min(self.components[a].mass, self.components[b].mass)
                likeness -= self.rules.smallness * logf(lighter / even_share + <float>1e-9)
                if self.components[a].is_kept and self.components[b].is_kept:
                    likeness -= self.rules.loyalty
                if likeness > highest:
                    highest, first[0], second[0] = likeness, b, a
        return highest

    cdef void _multiply_means(self) noexcept nogil:
        """Fill `products`, with less of the passage and with what all have in common."""
        cdef int a, b, stride = self.products[1] - self.products[0]
        cdef float discount = 1 - self.rules.merge_passage_weight ** 2
        cdef float** means = self.directions
        for a in range(self.size):
            self._mean(a, means[a])
        self.simd.dots(means, self.size, means, self.size, self.width, self.products[0], stride)
        self.simd.dots(
            means, self.size, means, self.size, self.rank, self.passage_products[0], stride
        )
        for a in range(self.size):
            for b in range(a + 1):
                self.products[a][b] += self.rules.common - discount * self.passage_products[a][b]

    cdef void _merge(self, int first, int second) noexcept nogil:
        cdef Component* stays = &self.components[first]
        cdef Component goes = self.components[second]
        cdef int i
        for i in range(self.width):
            stays.total[i] += goes.total[i]
            stays.earlier_total[i] += goes.earlier_total[i]
        stays.mass += goes.mass
        stays.uses += goes.uses
        stays.earlier_mass += goes.earlier_mass
        stays.is_kept |= goes.is_kept
        self._remove(second)

    cdef void _remove(self, int k) noexcept nogil:
        cdef Component* last = &self.components[self.size - 1]
        self.components[k], last[0] = last[0], self.components[k]
        self.size -= 1

    # EM

    cdef void _refit(self, int rounds, float sharpness, bint with_priors) noexcept nogil:
        """Up to so many rounds, but none after one that has hardly turned any direction."""
        cdef int _, first, count
        for _ in range(rounds):
            self._aim(with_priors)
            self._forget_uses()
            first = 0
            while count := min(self.num_uses - first, BLOCK):
                self._e_step(first, count, sharpness)
                self._m_step(first, count)
                first += count
            if self.size == 1 or self._widest_turn() < self.rules.settled:
                return

    cdef float _widest_turn(self) noexcept nogil:
        """The most that the M-step has moved a component, as 1 less the cosine."""
        cdef float square, along, widest = 0
        cdef int k
        for k in range(self.size):
            square = self._dot(self.totals[k], self.totals[k], self.width)
            along = self._dot(self.totals[k], self.directions[k], self.width)
            widest = max(widest, 1 - along / sqrtf(square + <float>1e-30))
        return widest

    cdef void _aim(self, bint with_priors) noexcept nogil:
        """Fix what the E-step reads: each component's direction and prior."""
        cdef int k
        for k in range(self.size):
            resize(self.simd, self.directions[k], self.components[k].total, self.width, 1)
            self.log_priors[k] = logf(self.components[k].uses + <float>1e-6) if with_priors else 0

    cdef void _forget_uses(self) noexcept nogil:
        """Leave each component with only what it has from earlier text."""
        cdef Component* each
        cdef int k
        for k in range(self.size):
            each = &self.components[k]
            each.uses = each.mass = each.earlier_mass
            memcpy(each.total, each.earlier_total, self.width * sizeof(float))
            self.totals[k] = each.total

    cdef void _e_step(self, int first, int count, float sharpness) noexcept nogil:
        """Fill `posteriors`: a row for each component, a column for each of these uses."""
        cdef float* columns = self.posteriors[0]
        if self.size == 1:
            memcpy(columns, self.ones, count * sizeof(float))
            return
        self.simd.dots(
            self.directions, self.size, self.uses + first, count, self.width, columns, self.stride
        )
        self.simd.softmax(columns, self.size, count, self.stride, sharpness, self.log_priors)

    cdef void _m_step(self, int first, int count) noexcept nogil:
        """Add these uses. Priors count each alike (equation 8); directions discount bursts."""
        cdef float* weights[2]
        cdef float* shares
        cdef int k, use
        weights[0], weights[1] = self.ones, self.weights + first
        self.simd.dots(
            weights, 2, self.posteriors, self.size, count, self.sums[0], self.sums[1] - self.sums[0]
        )
        for k in range(self.size):
            self.components[k].uses += self.sums[0][k]
            self.components[k].mass += self.sums[1][k]
            shares = self.posteriors[k]
            for use in range(count):
                shares[use] *= weights[1][use]
        self.simd.accumulate(
            self.totals, self.size, self.uses + first, count, self.width,
            self.posteriors[0], self.stride, 1, NULL,
        )

    cdef void _mean(self, int k, float* out) noexcept nogil:
        cdef float factor = 1 / (self.components[k].mass + <float>1e-20)
        self.simd.scale(out, self.components[k].total, self.width, factor)

    cdef inline float _dot(self, float* a, float* b, int size) noexcept nogil:
        cdef float[4] product
        self.simd.dots(&a, 1, &b, 1, size, product, 0)
        return product[0]

    cdef tuple _result(self):
        cdef float[:, ::1] means = np.empty((self.size, self.width), np.float32)
        cdef float[:, ::1] posteriors = np.empty((self.size, self.num_uses), np.float32)
        cdef float[::1] priors = np.empty(self.size, np.float32)
        cdef float total = 0
        cdef int k
        for k in range(self.size):
            total += self.components[k].uses
        for k in range(self.size):
            self._mean(k, &means[k, 0])
            memcpy(&posteriors[k, 0], self.posteriors[k], self.num_uses * sizeof(float))
            priors[k] = self.components[k].uses / total
        return means.base, priors.base, posteriors.base
