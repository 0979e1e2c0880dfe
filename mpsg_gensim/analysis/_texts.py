"""A text that comes as one argument, whether it is files or sentences."""

import os
from typing import Any

from mpsg_gensim._corpus.corpus import Corpus
from mpsg_gensim._model.vocabulary import corpus_for
from mpsg_gensim.model import MultiPrototypeWord2Vec


def corpus_arguments(text: Any) -> tuple[Any, Any]:
    """It as `sentences` and `corpus_file`."""
    return (None, text) if _is_files(text) else (text, None)


def open_text(model: MultiPrototypeWord2Vec, text: Any, encoding: str | None) -> Corpus:
    """It as a corpus for one pass, unread."""
    return corpus_for(model, *corpus_arguments(text), 1, encoding)


def _is_files(text: Any) -> bool:
    if not (isinstance(text, list | tuple) and text):
        return isinstance(text, str | os.PathLike) or hasattr(text, "read")
    if all(isinstance(item, str) for item in text):
        # Single words are no use as sentences, so those are the names of missing files.
        return os.path.exists(text[0]) or all(len(item.split()) == 1 for item in text)
    return isinstance(text[0], str | os.PathLike) or hasattr(text[0], "read")
