"""The tokenizers, which turn a string into the tokens that a model knows."""

import unicodedata
from collections.abc import Iterable, Iterator

from mpsg_gensim._corpus.letters import keep_words, last_separator

TOKENIZERS = ("whitespace", "prose")


def check_tokenizer(tokenizer: str) -> None:
    """Raise ValueError unless `tokenizer` names one."""
    if tokenizer not in TOKENIZERS:
        raise ValueError(
            f"tokenizer must be 'whitespace' (for text that is already tokenised) or 'prose' "
            f"(for raw text), got {tokenizer!r}"
        )


def tokenize(text: str, tokenizer: str) -> list[str]:
    """Split text into tokens.

    Args:
        text: Any text.
        tokenizer: "whitespace" is `str.split`. "prose" gives lower-cased runs of letters and
            digits in Unicode normal form C, with their combining marks and without a final `'s`.
    """
    check_tokenizer(tokenizer)
    return (_prose_words(text) if tokenizer == "prose" else text).split()


def tokenize_blocks(
    blocks: Iterable[tuple[int, bytes]], max_token_length: int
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
            end = max(end, last_separator(text) + 1)
        if len(text) - end > max_token_length:
            end = len(text)
        unfinished = text[end:]
        yield line, _prose_words(text[:end]).encode()
    if unfinished:
        yield line + block.count(b"\n"), _prose_words(unfinished).encode()


def _prose_words(text: str) -> str:
    return unicodedata.normalize("NFC", keep_words(text.lower()))
