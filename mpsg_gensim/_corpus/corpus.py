"""From the corpus arguments of a method to a `Corpus`."""

from typing import Any

from mpsg_gensim._corpus.base import Batch, Corpus, Counts
from mpsg_gensim._corpus.files import FileCorpus
from mpsg_gensim._corpus.prose import LATEST_REVISION, check_tokenizer
from mpsg_gensim._corpus.sentences import SentenceCorpus, encode_sentences
from mpsg_gensim._corpus.sources import find_sources
from mpsg_gensim._corpus.text import check_encoding
from mpsg_gensim._corpus.tokens import END, UNKNOWN

__all__ = ["END", "UNKNOWN", "Batch", "Corpus", "Counts", "encode_sentences", "open_corpus"]


def open_corpus(
    sentences: Any,
    corpus_file: Any,
    *,
    passes: int,
    encoding: str = "utf-8",
    tokenizer: str = "whitespace",
    revision: int = LATEST_REVISION,
) -> Corpus:
    """Check the corpus arguments of a model's method, and return the corpus unread.

    Args:
        sentences: An iterable of token lists (or of strings, for the prose tokenizer), or None.
        corpus_file: A path, a folder, a smart_open URI, a binary stream, a list of these, or None.
        passes: How often the corpus will be read.
        encoding: The encoding of files that have no byte order mark.
        tokenizer: "whitespace" or "prose".
        revision: That of the tokenizer.

    Raises:
        TypeError: Not exactly one corpus is given, a file is missing, or the corpus cannot be
            read `passes` times.
    """
    check_encoding(encoding)
    check_tokenizer(tokenizer)
    if sentences is None and corpus_file is None:
        raise TypeError("no corpus: pass either sentences (corpus_iterable) or corpus_file")
    if sentences is not None and corpus_file is not None:
        raise TypeError("pass either sentences (corpus_iterable) or corpus_file, not both")
    if corpus_file is not None:
        return FileCorpus(find_sources(corpus_file, passes), encoding, tokenizer, revision)
    return SentenceCorpus(sentences, passes, tokenizer, revision)
