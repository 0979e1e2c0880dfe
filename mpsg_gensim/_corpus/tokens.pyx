"""The per-token loops of corpus reading: splitting, counting and looking up.

File text comes here as *plain text*: UTF-8 whose only whitespace is space and LF (see
`plain_spaces`), and which ends with one of them.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

import numpy as np


cdef extern from "c/primitives.h" nogil:
    void prefetch "mpsg_prefetch"(const void*)


cdef enum:
    END_CODE = -1
    UNKNOWN_CODE = -2
    PIECE = 10000
    AHEAD = 32  # Tokens whose slots are fetched together. Training pushes the table out of cache.
    SPACE = 32
    NEWLINE = 10

END = END_CODE
UNKNOWN = UNKNOWN_CODE
MAX_SENTENCE_TOKENS = PIECE


cdef inline bint is_gap(uint8_t byte) noexcept nogil:
    return (byte == SPACE) | (byte == NEWLINE)


cdef const uint8_t* plain(bytes text, Py_ssize_t start) except NULL:
    """Return the bytes of plain text. Its final gap is what stops the loops over a token."""
    cdef const uint8_t* data = <const uint8_t*>PyBytes_AS_STRING(text)
    if not 0 <= start < len(text) or not is_gap(data[len(text) - 1]):
        raise ValueError("text must go on past `start` and end with a space or a newline")
    return data


cdef inline int wide_space_length(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """Return the length of the non-ASCII whitespace that `data` starts with, or 0."""
    cdef int code
    if data[0] == 0xC2 and size >= 2:
        return 2 if data[1] == 0x85 or data[1] == 0xA0 else 0
    if 0xE1 <= data[0] <= 0xE3 and size >= 3:
        code = (data[0] & 0x0F) << 12 | (data[1] & 0x3F) << 6 | data[2] & 0x3F
        if 0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000):
            return 3
    return 0


def plain_spaces(bytes text not None):
    """Return UTF-8 text with spaces for all that `str.split` splits at, LF excepted."""
    cdef Py_ssize_t i, size = len(text)
    cdef bytes result = PyBytes_FromStringAndSize(NULL, size)
    cdef const uint8_t* data = <const uint8_t*>PyBytes_AS_STRING(text)
    cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(result)
    cdef uint8_t byte
    cdef uint64_t eight
    cdef int length
    with nogil:
        for i in range(size):  # free of branches, so that it is vectorised
            byte = data[i]
            out[i] = SPACE if (
                (byte == 9) | (<uint8_t>(byte - 11) < 3) | (<uint8_t>(byte - 28) < 4)
            ) else byte
        i = 0
        while i < size:
            if i + 8 <= size:
                memcpy(&eight, data + i, 8)
                if not eight & 0x8080808080808080ULL:
                    i += 8
                    continue
            for i in range(i, min(i + 8, size)):
                length = wide_space_length(data + i, size - i)
                if length:
                    memset(out + i, SPACE, length)
            i += 1
    return result


cdef inline int count_token_ends(const uint8_t* data, Py_ssize_t start,
                                 Py_ssize_t stop) noexcept nogil:
    """Count the gaps in `data[start:stop]` that directly follow a token."""
    cdef Py_ssize_t i
    cdef int count = 0
    for i in range(max(start, 1), stop):
        count += is_gap(data[i]) & (is_gap(data[i - 1]) ^ 1)
    return count


@cython.final
cdef class BatchCutter:
    """Finds where batches end in successive blocks of plain text, without reading tokens."""

    cdef public int64_t words, sentences
    cdef int64_t batch_words
    cdef int in_sentence

    def __init__(self, int64_t batch_words):
        self.batch_words = batch_words

    def advance(self, bytes text not None, Py_ssize_t start):
        """Add to `words` and `sentences`; return where the batch is full, or -1 if it is not."""
        cdef const uint8_t* data = plain(text, start)
        cdef Py_ssize_t stop, size = len(text)
        cdef const uint8_t* newline
        cdef int count
        while start < size:
            stop = min(start + 2048, size)
            newline = <const uint8_t*>memchr(data + start, NEWLINE, stop - start)
            if newline:
                stop = newline - data + 1
            count = count_token_ends(data, start, stop)
            while self.in_sentence + count > PIECE:  # step back to the end of the piece
                stop -= 1
                count -= count_token_ends(data, stop, stop + 1)
            self.in_sentence += count
            self.words += count
            start = stop
            if self.in_sentence == PIECE:
                while not is_gap(data[start - 1]):
                    start -= 1
            elif not (self.in_sentence and data[start - 1] == NEWLINE):
                continue
            self.in_sentence = 0
            self.sentences += 1
            if self.words >= self.batch_words:
                return start
        return -1


cdef struct Token:
    const uint8_t* data
    Py_ssize_t length
    uint64_t tail  # the last eight bytes: all there is to compare of most words
    uint64_t hash


cdef struct Slot:
    uint64_t tail
    Py_ssize_t length  # 0 in a free slot
    Py_ssize_t offset  # into the table's spellings
    int64_t value


cdef inline Token read_token(const uint8_t* data) noexcept nogil:
    cdef Token token = Token(data, 0, 0, 0xCBF29CE484222325ULL)
    cdef uint8_t byte = data[0]
    while byte > SPACE or not is_gap(byte):
        token.tail = token.tail << 8 | byte
        token.hash = (token.hash ^ byte) * 0x9E3779B97F4A7C15ULL
        token.length += 1
        byte = data[token.length]
    return token


@cython.final
cdef class WordTable:
    """A hash table from words to numbers, used on plain text with the GIL released.

    The numbers are vocabulary indices for `encode`, which many threads may call at once, and
    counts for `count`. Keys that cannot be a token of a file, such as ints, are left out.
    """

    cdef Slot* slots
    cdef int bits
    cdef uint8_t* spellings  # the words in order of arrival, each followed by a space
    cdef Py_ssize_t size, spelled, room
    cdef readonly int64_t words, sentences
    cdef int in_sentence

    def __cinit__(self, values):
        self.reset(values)

    def __dealloc__(self):
        free(self.slots)
        free(self.spellings)

    def __len__(self):
        return self.size

    def reset(self, values):
        """Replace the words and their numbers."""
        cdef bytes spelling
        cdef Token token
        self.size = self.spelled = 0
        self.rehash(max(4, (2 * len(values)).bit_length()))
        for word, value in values.items():
            if isinstance(word, str):
                spelling = word.encode("utf-8", "surrogatepass") + b" "
                token = read_token(plain(spelling, 0))
                if 0 < token.length == len(spelling) - 1:
                    self.insert(token).value = value

    def to_dict(self):
        """Return the words and their numbers, in order of arrival."""
        cdef int64_t[::1] offsets = np.zeros(self.size + 1, np.int64)
        cdef int64_t[::1] values = np.zeros(self.size, np.int64)
        cdef Py_ssize_t i, word
        cdef Token token
        for word in range(self.size):
            token = read_token(self.spellings + offsets[word])
            values[word] = self.find(token).value
            offsets[word + 1] = offsets[word] + token.length + 1
        # Made in order of frequency, the rare words lie together, and dropping them frees memory.
        cdef const Py_ssize_t[::1] order = np.argsort(values, kind="stable")
        cdef list words = [None] * self.size
        for i in reversed(range(self.size)):
            word = order[i]
            words[word] = PyUnicode_DecodeUTF8(
                <const char*>self.spellings + offsets[word], offsets[word + 1] - offsets[word] - 1,
                "surrogatepass",
            )
        return {words[word]: values[word] for word in range(self.size)}

    def count(self, bytes text not None, Py_ssize_t start, Py_ssize_t max_size):
        """Count tokens; return where a sentence ends with over `max_size` words held, or -1."""
        cdef const uint8_t* data = plain(text, start)
        cdef Py_ssize_t size = len(text), stop = -1
        cdef Token token
        cdef Slot* slot
        with nogil:
            while start < size:
                token = read_token(data + start)
                start += token.length + 1
                if token.length:
                    slot = self.find(token)
                    if not slot.length:
                        slot = self.insert(token)
                    slot.value += 1
                    self.words += 1
                    self.in_sentence += 1
                if ends_sentence(self.in_sentence, data[start - 1]):
                    self.in_sentence = 0
                    self.sentences += 1
                    if self.size > max_size:
                        stop = start
                        break
        return stop

    def encode(self, bytes text not None, Py_ssize_t length, bint by_line=False):
        """Return the `length` codes of whole sentences: one a token, and END after each.

        With `by_line`, END stands for each LF and nothing else, and `length` is an upper bound.
        """
        cdef const uint8_t* data = plain(text, 0)
        cdef Py_ssize_t start = 0, size = len(text), filled = 0
        cdef int i, count, in_sentence = 0
        cdef uint8_t gap
        cdef Token[AHEAD] tokens
        cdef Slot* slot
        result = np.empty(length + 2 * AHEAD, dtype=np.int32)  # A token writes up to two.
        cdef int32_t[::1] codes = result
        with nogil:
            while start < size and filled <= length:
                count = 0
                while start < size and count < AHEAD:
                    tokens[count] = read_token(data + start)
                    prefetch(self.slots + (tokens[count].hash >> (64 - self.bits)))
                    start += tokens[count].length + 1
                    count += 1
                for i in range(count):
                    if tokens[i].length:
                        slot = self.find(tokens[i])
                        codes[filled] = <int32_t>slot.value if slot.length else UNKNOWN_CODE
                        filled += 1
                        in_sentence += 1
                    gap = tokens[i].data[tokens[i].length]
                    if gap == NEWLINE if by_line else ends_sentence(in_sentence, gap):
                        codes[filled] = END_CODE
                        filled += 1
                        in_sentence = 0
        if filled > length or (filled < length and not by_line):
            raise ValueError(f"the text does not hold {length} tokens and sentence ends")
        return result[:filled]

    cdef inline Slot* find(self, Token token) noexcept nogil:
        """Return the token's slot, or the free one where it belongs."""
        cdef uint64_t index = token.hash >> (64 - self.bits)
        cdef Slot* slot = self.slots + index
        while slot.length and not (
            slot.tail == token.tail and slot.length == token.length and (
                token.length <= 8
                or memcmp(self.spellings + slot.offset, token.data, token.length - 8) == 0
            )
        ):
            index = (index + 1) & ((1ULL << self.bits) - 1)
            slot = self.slots + index
        return slot

    cdef Slot* insert(self, Token token) except NULL nogil:
        cdef Py_ssize_t needed = self.spelled + token.length + 1
        cdef void* spellings
        cdef Slot* slot
        if needed > self.room:
            spellings = realloc(self.spellings, 2 * needed)
            if not spellings:
                with gil:
                    raise MemoryError()
            self.spellings, self.room = <uint8_t*>spellings, 2 * needed
        if self.size >> (self.bits - 1):  # half full
            self.rehash(self.bits + 1)
        slot = self.find(token)
        slot[0] = Slot(token.tail, token.length, self.spelled, 0)
        memcpy(self.spellings + self.spelled, token.data, token.length)
        self.spellings[needed - 1] = SPACE
        self.spelled = needed
        self.size += 1
        return slot

    cdef int rehash(self, int bits) except -1 nogil:
        cdef Slot* old = self.slots
        cdef Slot* slots = <Slot*>calloc(1ULL << bits, sizeof(Slot))
        cdef size_t i, old_slots = 1ULL << self.bits if self.size else 0
        if not slots:
            with gil:
                raise MemoryError()
        self.slots, self.bits = slots, bits
        for i in range(old_slots):
            if old[i].length:
                self.find(read_token(self.spellings + old[i].offset))[0] = old[i]
        free(old)
        return 0


cdef inline bint ends_sentence(int tokens, uint8_t gap) noexcept nogil:
    return tokens == PIECE or (gap == NEWLINE and tokens > 0)


@cython.final
cdef class TokenEncoder:
    """What `WordTable.encode` is to files, for lists of any hashable tokens."""

    cdef object key_to_index
    cdef int32_t[::1] codes
    cdef Py_ssize_t filled

    def __cinit__(self, key_to_index):
        self.key_to_index = key_to_index if isinstance(key_to_index, dict) else dict(key_to_index)
        self.codes = np.empty(64, dtype=np.int32)

    def add(self, list sentence not None):
        """Append the codes of a sentence, and END."""
        cdef Py_ssize_t i, length = len(sentence)
        cdef PyObject* found
        if self.filled + length >= self.codes.shape[0]:
            self.codes = np.resize(self.codes, 2 * (self.filled + length + 1))
        for i in range(length):
            with cython.boundscheck(True):  # a token's __hash__ can do anything to the list
                token = sentence[i]
            found = PyDict_GetItemWithError(self.key_to_index, token)
            self.codes[self.filled + i] = <int32_t><object>found if found else UNKNOWN_CODE
        self.codes[self.filled + length] = END_CODE
        self.filled += length + 1

    def take(self):
        """Return the codes so far, and start again."""
        codes = np.array(self.codes[:self.filled])
        self.filled = 0
        return codes
