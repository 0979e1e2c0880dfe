"""From the corpus arguments of a method to a `Corpus`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from mpsg_gensim._corpus.base import Batch, Corpus, Counts
from mpsg_gensim._corpus.documents import Documents
from mpsg_gensim._corpus.prose import LATEST_REVISION
from mpsg_gensim._corpus.sentences import SentenceCorpus, encode_sentences
from mpsg_gensim._corpus.sources import find_sources
from mpsg_gensim._corpus.text import check_encoding
from mpsg_gensim._corpus.token_checks import refuse_raw_prose
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._corpus.tokens import END, UNKNOWN

__all__ = ["END", "UNKNOWN", "Batch", "Corpus", "Counts", "encode_sentences", "open_corpus"]


def open_corpus(
    sentences: Any,
    corpus_file: Any,
    *,
    passes: int,
    encoding: str = "utf-8",
    tokenizer: Any = "whitespace",
    revision: int = LATEST_REVISION,
    known: Mapping[Any, int] | None = None,
    is_checked: bool = True,
    unwrap: bool | None = None,
) -> Corpus:
    """Check the corpus arguments of a model's method, and return the corpus unread.

    Args:
        sentences: An iterable of token lists, strings or rows, or None. Either may be `Documents`.
        corpus_file: A path, a folder, a smart_open URI, a binary stream, a list of these, or None.
        passes: How often the corpus will be read.
        encoding: The encoding of files that have no byte order mark.
        tokenizer: The model's setting.
        revision: That of the tokenizer.
        known: The model's vocabulary.
        is_checked: Whether to refuse raw prose in which `"whitespace"` would miss `known` words.
        unwrap: As in `Documents`, for files of raw text about which nothing was said.

    Raises:
        TypeError: Not exactly one corpus is given, a file is missing, or the corpus cannot be
            read `passes` times.
    """
    check_encoding(encoding)
    splitter = Tokenizer(tokenizer, revision, (known or {}).__contains__)
    check = None
    if known and is_checked and not splitter.takes_raw_text:
        check = partial(refuse_raw_prose, known=known)
    if sentences is None and corpus_file is None:
        raise TypeError("no corpus: pass either sentences (corpus_iterable) or corpus_file")
    if sentences is not None and corpus_file is not None:
        raise TypeError("pass either sentences (corpus_iterable) or corpus_file, not both")
    given = corpus_file if sentences is None else sentences
    if not isinstance(given, Documents):
        if corpus_file is None:
            return SentenceCorpus(sentences, passes, splitter, check=check)
        given = Documents(find_sources(corpus_file, passes))
        # A plain file of tokens is read by its lines, as gensim reads it.
        unwrap = splitter.takes_raw_text and unwrap
    return given._corpus(passes, splitter, encoding, unwrap, check)
