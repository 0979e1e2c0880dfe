"""The words of raw text: runs of letters and digits in normal form C, without a final `'s`."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import chain

from mpsg_gensim._corpus.letters import keep_words

# A model keeps the revision that it was trained with, so a change to "prose" is a new revision.
FIRST_REVISION, LATEST_REVISION = 1, 3

# The soft hyphen, what OCR and PDF readers write for it, and Fraktur's; then those of compounds.
_BREAK_MARKS = "\u00ad\u00ac\ufffe\x02\u2e17"
HYPHENS = f"{_BREAK_MARKS}-\u2010"
_BREAK = re.compile(rf"[{re.escape(HYPHENS)}][^\S\r\n]*(?:\r\n?|\n)[^\S\r\n]*(?=[^\W\d_])")
_LONGEST_PART = 60

# Unicode's own apostrophe for Ukrainian, which keyboards type as either of the others.
_LETTER_APOSTROPHE = re.compile("\u02bc(?<=[\u0400-\u052f].)(?=[\u0400-\u052f])")


def check_revision(revision: object) -> None:
    if type(revision) is not int or not FIRST_REVISION <= revision <= LATEST_REVISION:
        raise ValueError(
            f"the model splits text by revision {revision!r} of its tokenizer, and this "
            f"mpsg_gensim has up to {LATEST_REVISION}; upgrade it"
        )


def prose_words(text: str, revision: int, cased: bool = False) -> str:
    """The words between spaces, with the text's line feeds."""
    if has_forms := revision > 2 and not text.isascii() and _has_letter_forms(text):
        text = text.translate(_letter_forms(ligatures=False))
    if not cased:
        text = text.lower()
        if revision > 1 and "\u0307" in text:  # Python lower-cases Turkish İ to an i and a dot.
            text = text.replace("i\u0307", "i")
    words = keep_words(_one_apostrophe(text, revision), revision)
    if has_forms:  # Only now, since these change the length.
        words = words.translate(_letter_forms(ligatures=True))
    return unicodedata.normalize("NFC", words)


def prose_spans(text: str, revision: int, cased: bool = False) -> list[tuple[int, int]]:
    """Where each of `prose_words` starts and ends in the text."""
    if revision > 2 and _has_letter_forms(text):
        text = text.translate(_letter_forms(ligatures=False))
    if not cased:  # The same steps, with stand-ins that leave each character in its place.
        text = text.replace("\u0130", "i").lower().replace("i\u0307", "ii")
    spans: list[tuple[int, int]] = []
    keep_words(_one_apostrophe(text, revision), revision, spans)
    return spans


def mend(text: str, split: Callable[[str], list[str]], is_word: Callable[[str], bool]) -> str:
    """Turn each line break within a word into soft hyphens, so that nothing else moves.

    A plain hyphen may belong to a compound, so it goes only if the joined word stands elsewhere in
    the text or `is_word`.
    """
    own_words = cache(lambda: set(split(text)))

    def joined(match: re.Match[str]) -> str:
        start, end = match.span()
        before = text[max(start - _LONGEST_PART, 0) : start]
        if not (before and unicodedata.category(before[-1])[0] in "LM"):
            return match[0]
        if match[0][0] not in _BREAK_MARKS:
            parts = split(before)[-1:] + split(text[end : end + _LONGEST_PART])[:1]
            if (word := "".join(parts)) not in own_words() and not is_word(word):
                return match[0]
        return "\u00ad" * (end - start)

    return _BREAK.sub(joined, text) if "\n" in text or "\r" in text else text


def _has_letter_forms(text: str) -> bool:
    return not unicodedata.is_normalized("NFKC", text) or "\ua75b" in text or "\u0364" in text


@cache
def _letter_forms(ligatures: bool) -> dict[int, str]:
    """Unicode's other forms of one letter or digit, or of several letters, for `str.translate`."""
    forms = {} if ligatures else {0xA75B: "r", 0x364: "\u0308"}  # Old print's round r and umlaut.
    # The gaps hold letters of everyday Armenian, Thai and Korean that Unicode would take apart.
    for code in chain(range(0xA0, 0x530), range(0x1E00, 0x3130), range(0xF900, 0x1D800)):
        tag = unicodedata.decomposition(character := chr(code)).partition(">")[0]
        if tag[:1] == "<" and tag[1:] not in ("super", "sub", "circle", "square"):
            plain = unicodedata.normalize("NFKC", character)
            if ligatures:
                fits = character.isalpha() and plain.isalpha()
            else:
                fits = len(plain) == 1 and (plain.isalnum() or character.isalpha())
            if fits:
                forms[code] = plain
    return forms


def _one_apostrophe(text: str, revision: int) -> str:
    return _LETTER_APOSTROPHE.sub("'", text) if revision > 1 and "\u02bc" in text else text
