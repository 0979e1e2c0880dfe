"""The tokenizers, which turn a string into the tokens that a model knows."""

import re
import unicodedata
from functools import cache
from itertools import chain

TOKENIZERS = ("whitespace", "prose")

_ASCII_WORD = re.compile(r"([a-z0-9]+)(?:'s(?![a-z0-9]))*")
# Soft hyphens and word joiners only steer line breaking: the word is the same without them.
_TYPESETTING = re.compile("[\u00ad\u2060]")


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
    if tokenizer == "whitespace":
        return text.split()
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFC", _TYPESETTING.sub("", text).lower())
    return _unicode_word().findall(text)


@cache
def _unicode_word() -> re.Pattern[str]:
    # `re` has no class for combining marks. Unicode keeps them in planes 0, 1 and 14.
    characters = map(chr, chain(range(0x20000), range(0xE0000, 0xE1000)))
    marks = "".join(c for c in characters if unicodedata.category(c).startswith("M"))
    # Persian and Indic scripts spell words with zero-width joiners and non-joiners inside.
    word = rf"[^\W_]+(?:(?![\0-\x7f])(?:[{marks}]+[^\W_]*|[\u200c\u200d]+[^\W_]+))*"
    return re.compile(rf"({word})(?:['\u2019]s(?![^\W_]|[{marks}]))*")
