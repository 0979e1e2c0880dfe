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
    HINT        # such as a soft hyphen: it steers layout or intonation, and spells nothing
    INFIX       # punctuation that some words hold between two letters


cdef uint8_t[2][0x110000] roles  # for each revision, filled as characters are met


cdef Role classify(Py_UCS4 character, int revision) except UNSEEN:
    if character in "\u200c\u200d":
        return JOINER
    if revision > 1:
        if character in '_\u00b7"\u05f3\u05f4':
            return INFIX
        # Arabic's stretching stroke; Armenian's stress, exclamation and question marks.
        if character in "\u0640\u055b\u055c\u055e":
            return HINT
        if unicodedata.category(character) == "Cf" and character != "\u200b":
            return HINT
    if character.isalnum():
        return LETTER
    if character in "'\u2019":
        return APOSTROPHE
    if character in "\u00ad\u2060":
        return HINT
    return MARK if unicodedata.category(character).startswith("M") else SEPARATOR


cdef inline Role role(Py_UCS4 character, int revision) except UNSEEN:
    cdef uint8_t* known = &roles[<int>(revision > 1)][<int>character]
    if known[0] == UNSEEN:
        known[0] = classify(character, revision)
    return <Role>known[0]


cdef inline bint continues_word(Py_UCS4 character, int revision) except -1:
    return role(character, revision) in (LETTER, MARK)


cdef Py_UCS4 inside_word(Py_UCS4 before, Py_UCS4 sign, Py_UCS4 after) except? 0:
    """Return how a word spells this sign between these characters, or NUL if it ends the word."""
    if sign == "_":  # as gensim's Phrases joins words
        return sign if role(after, 2) == LETTER else 0
    if sign == "\u00b7":  # Catalan
        return sign if before in "lL" and after in "lL" else 0
    # In Latin and Greek letters an apostrophe stands between two words, or a word and its ending.
    if before < 0x300:
        return 0
    if 0x5D0 <= after <= 0x5EA:  # Hebrew, for which most keyboards have only the ASCII signs
        if sign in '"\u05f4':
            return '"'
        return "'"
    if 0x400 <= after <= 0x52F and sign in "'\u2019":  # Cyrillic
        return "'"
    return 0


def keep_words(str text not None, int revision, list spans=None):
    """Return text with a space for each character that is not in a word or LF.

    The start and end of each word in `text` are added to `spans`, if that is given.
    """
    cdef Py_UCS4* characters = PyUnicode_AsUCS4Copy(text)
    cdef Py_ssize_t i, kept = 0
    cdef bint in_word = False
    cdef Py_ssize_t possessive_s = -1, start = -1, end = 0
    cdef Role current
    try:
        for i in range(len(text)):
            current = role(characters[i], revision)
            if current == HINT or i == possessive_s:
                continue
            if current == LETTER:
                in_word = True
            elif current == JOINER:
                in_word = in_word and continues_word(characters[i + 1], revision)
            elif current == SEPARATOR:
                in_word = False
            elif current != MARK and in_word:
                if (current == APOSTROPHE and characters[i + 1] in "sS"
                        and not continues_word(characters[i + 2], revision)):
                    possessive_s = i + 1
                characters[i] = inside_word(characters[kept - 1], characters[i], characters[i + 1])
                in_word = revision > 1 and characters[i] != 0
            characters[kept] = characters[i] if in_word or characters[i] == "\n" else " "
            kept += 1
            if spans is None:
                continue
            if in_word:
                start, end = i if start < 0 else start, i + 1
            elif start >= 0:
                spans.append((start, end))
                start = -1
        if start >= 0:
            spans.append((start, end))
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, characters, kept)
    finally:
        PyMem_Free(characters)


def last_separator(str text not None, int revision):
    """Return the index of the last character that no word can span, or -1."""
    cdef Py_ssize_t i
    for i in reversed(range(len(text))):
        if role(text[i], revision) == SEPARATOR:
            return i
    return -1
