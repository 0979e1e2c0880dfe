"""The tokenizers, which turn a string into the tokens that a model knows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from mpsg_gensim._corpus.letters import keep_words, last_separator

TOKENIZERS = ("whitespace", "prose")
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


def check_tokenizer(tokenizer: str) -> None:
    """Raise ValueError unless `tokenizer` names one."""
    if tokenizer not in TOKENIZERS:
        raise ValueError(
            f"tokenizer must be 'whitespace' (for text that is already tokenised) or 'prose' "
            f"(for raw text), got {tokenizer!r}"
        )


def tokenize(text: str, tokenizer: str, revision: int = LATEST_REVISION) -> list[str]:
    """Split text into tokens.

    Args:
        text: Any text.
        tokenizer: "whitespace" is `str.split`. "prose" gives lower-cased runs of letters and
            digits in Unicode normal form C, with their combining marks and without a final `'s`.
        revision: That of "prose". The second keeps more words whole, such as `new_york`.
    """
    check_tokenizer(tokenizer)
    return (_prose_words(text, revision) if tokenizer == "prose" else text).split()


def tokenize_blocks(
    blocks: Iterable[tuple[int, bytes]], max_token_length: int, revision: int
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
        yield line, _prose_words(text[:end], revision).encode()
    if unfinished:
        yield line + block.count(b"\n"), _prose_words(unfinished, revision).encode()


def _prose_words(text: str, revision: int) -> str:
    text = text.lower()
    if revision > 1 and "\u0307" in text:  # Python lower-cases Turkish İ to an i and a second dot.
        text = text.replace("i\u0307", "i")
    if revision > 1 and "\u02bc" in text:
        text = _LETTER_APOSTROPHE.sub("'", text)
    return unicodedata.normalize("NFC", keep_words(text, revision))
