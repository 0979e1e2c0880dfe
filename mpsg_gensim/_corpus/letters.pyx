# cython: language_level=3, boundscheck=False, wraparound=False
# cython: initializedcheck=False, cdivision=True
"""The per-character loops of the prose tokenizer."""

from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport uint8_t

import unicodedata


cdef extern from "Python.h":
    Py_UCS4* PyUnicode_AsUCS4Copy(object text) except NULL  # ends with a NUL


cdef enum Role:
    UNSEEN
    SEPARATOR
    LETTER      # or digit
    MARK        # an accent or a vowel sign, which belongs to the letter before it
    JOINER      # zero-width; Persian and Indic scripts spell words with them
    APOSTROPHE
    HINT        # soft hyphen or word joiner: it only steers line breaking


cdef uint8_t[0x110000] roles  # filled as characters are met


cdef Role classify(Py_UCS4 character) except UNSEEN:
    if character.isalnum():
        return LETTER
    if character in "'\u2019":
        return APOSTROPHE
    if character in "\u200c\u200d":
        return JOINER
    if character in "\u00ad\u2060":
        return HINT
    return MARK if unicodedata.category(character).startswith("M") else SEPARATOR


cdef inline Role role(Py_UCS4 character) except UNSEEN:
    if roles[<int>character] == UNSEEN:
        roles[<int>character] = classify(character)
    return <Role>roles[<int>character]


cdef inline bint continues_word(Py_UCS4 character) except -1:
    return role(character) in (LETTER, MARK)


def keep_words(str text not None):
    """Return lower-case text with a space for each character that is not in a word or LF."""
    cdef Py_UCS4* characters = PyUnicode_AsUCS4Copy(text)
    cdef Py_ssize_t i, kept = 0
    cdef bint in_word = False
    cdef Py_ssize_t possessive_s = -1
    cdef Role current
    try:
        for i in range(len(text)):
            current = role(characters[i])
            if current == HINT or i == possessive_s:
                continue
            if current == LETTER:
                in_word = True
            elif current == JOINER:
                in_word = in_word and continues_word(characters[i + 1])
            elif current != MARK:
                if (current == APOSTROPHE and in_word and characters[i + 1] == "s"
                        and not continues_word(characters[i + 2])):
                    possessive_s = i + 1
                in_word = False
            characters[kept] = characters[i] if in_word or characters[i] == "\n" else " "
            kept += 1
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, characters, kept)
    finally:
        PyMem_Free(characters)


def last_separator(str text not None):
    """Return the index of the last character that no word can span, or -1."""
    cdef Py_ssize_t i
    for i in reversed(range(len(text))):
        if role(text[i]) == SEPARATOR:
            return i
    return -1
