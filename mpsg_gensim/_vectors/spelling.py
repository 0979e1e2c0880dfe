"""The error for an unknown key, which suggests near spellings."""

import difflib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from mpsg_gensim._sense import split_sense_key

_SUGGESTIONS = 3


class UnknownKeyError(KeyError):
    """A `KeyError` that searches the vocabulary only once its message is read.

    Programs catch this for every unknown token of a corpus, and must not pay for the search.
    """

    def __init__(self, key: Any, vocabulary: Mapping[Any, int]) -> None:
        super().__init__(f"Key '{key}' not present")
        self._key = key
        self._vocabulary = vocabulary

    @cached_property
    def args(self) -> tuple[str]:  # type: ignore[override]
        message = f"Key '{self._key}' not present in vocabulary"
        if near := near_spellings(self._key, self._vocabulary):
            message += f". Did you mean {' or '.join(map(repr, near))}?"
        return (message,)

    def __str__(self) -> str:
        return self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args


def near_spellings(key: Any, vocabulary: Mapping[Any, int]) -> list[str]:
    """Known words that `key` may have meant: other cases of it first, then the closest."""
    if not isinstance(key, str):
        return []
    word = parts[0] if (parts := split_sense_key(key)) else key
    word = word.strip()
    cases = [word.lower(), word, word.capitalize(), word.upper()]
    candidates = [
        known for known in vocabulary if isinstance(known, str) and abs(len(known) - len(word)) < 3
    ]
    close = difflib.get_close_matches(word.lower(), candidates, _SUGGESTIONS, cutoff=0.75)
    known_cases = [case for case in cases if case in vocabulary]
    return list(dict.fromkeys(known_cases + close))[:_SUGGESTIONS]
