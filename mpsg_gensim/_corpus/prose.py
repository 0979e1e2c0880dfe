"""The words of raw text: runs of letters and digits in normal form C, without a final `'s`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from mpsg_gensim._corpus.letters import keep_words, last_separator

# A model keeps the revision that it was trained with, so a change to "prose" is a new revision.
FIRST_REVISION, LATEST_REVISION = 1, 2

# Unicode's own apostrophe for Ukrainian, which keyboards type as either of the others.
_LETTER_APOSTROPHE = re.compile("\u02bc(?<=[\u0400-\u052f].)(?=[\u0400-\u052f])")


def check_revision(revision: object) -> int:
    """Return a stored revision, or raise ValueError if this version does not have it."""
    if type(revision) is not int or not FIRST_REVISION <= revision <= LATEST_REVISION:
        raise ValueError(
            f"the model splits text by revision {revision!r} of its tokenizer, and this "
            f"mpsg_gensim has up to {LATEST_REVISION}; upgrade it"
        )
    return revision


def tokenize_blocks(
    blocks: Iterable[tuple[int, bytes]], max_token_length: int, revision: int, cased: bool
) -> Iterator[tuple[int, bytes]]:
    """Rewrite numbered UTF-8 blocks of prose as their tokens between spaces, keeping the lines.

    A run of over `max_token_length` letters is handed on unfinished, for the caller to refuse.
    """
    unfinished = ""
    line = 1
    for line, block in blocks:
        text = unfinished + block.decode("utf-8", "surrogatepass")
        end = max(text.rfind(" "), text.rfind("\n")) + 1
        # Punctuation is the second choice because lower-casing a sigma looks across some of it.
        if len(text) - end > max_token_length // 4:
            end = max(end, last_separator(text, revision) + 1)
        if len(text) - end > max_token_length:
            end = len(text)
        unfinished = text[end:]
        yield line, prose_words(text[:end], revision, cased).encode()
    if unfinished:
        yield line + block.count(b"\n"), prose_words(unfinished, revision, cased).encode()


def prose_words(text: str, revision: int, cased: bool = False) -> str:
    """The words between spaces, with the text's line feeds."""
    if not cased:
        text = text.lower()
        if revision > 1 and "\u0307" in text:  # Python lower-cases Turkish İ to an i and a dot.
            text = text.replace("i\u0307", "i")
    return unicodedata.normalize("NFC", keep_words(_one_apostrophe(text, revision), revision))


def prose_spans(text: str, revision: int, cased: bool = False) -> list[tuple[int, int]]:
    """Where each of `prose_words` starts and ends in the text."""
    if not cased:  # The same steps, with stand-ins that leave each character in its place.
        text = text.replace("\u0130", "i").lower().replace("i\u0307", "ii")
    spans: list[tuple[int, int]] = []
    keep_words(_one_apostrophe(text, revision), revision, spans)
    return spans


def _one_apostrophe(text: str, revision: int) -> str:
    return _LETTER_APOSTROPHE.sub("'", text) if revision > 1 and "\u02bc" in text else text
