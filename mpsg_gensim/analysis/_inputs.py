"""The arguments that the analysis functions share: a model, some words and a corpus."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any, NamedTuple

from gensim.models import KeyedVectors

from mpsg_gensim._corpus.corpus import find_sources, open_corpus
from mpsg_gensim._corpus.text import read_blocks
from mpsg_gensim.keyedvectors import MultiKeyedVectors
from mpsg_gensim.model import MultiPrototypeWord2Vec

Model = MultiPrototypeWord2Vec | MultiKeyedVectors

_LONGEST_LINE = 1 << 16  # A longer one, such as all of text8, is read in pieces.


class Passage(NamedTuple):
    """A sentence or line: its tokens, and the text they came from if it was given as text."""

    tokens: list[Any]
    text: str | None = None


def vectors_of(model: Model) -> MultiKeyedVectors:
    """The vectors of a model, or the vectors themselves."""
    wv = model if isinstance(model, KeyedVectors) else getattr(model, "wv", None)
    if not isinstance(wv, MultiKeyedVectors):
        raise TypeError(
            f"a {type(model).__name__} has no senses; pass a MultiPrototypeWord2Vec, or its wv"
        )
    return wv


def known_words(wv: MultiKeyedVectors, words: Any) -> list[Any]:
    """The distinct words that one word or sense, or many, stand for; `KeyError` for others."""
    is_one = isinstance(words, str) or not isinstance(words, Iterable)
    return list(dict.fromkeys(wv.senses(word)[0].word for word in ([words] if is_one else words)))


def tagged_passages(
    model: Model, words: Iterable[Any], sentences: Any, corpus_file: Any, encoding: str | None
) -> Iterator[tuple[Passage, list[Any]]]:
    """Each passage that holds one of `words`, with its tokens as `model.tag` returns them."""
    if not isinstance(model, MultiPrototypeWord2Vec):
        raise TypeError("reading senses in a corpus needs the whole model, not just its wv")
    wanted = frozenset(words)
    passages = _passages(model, sentences, corpus_file, encoding or model.encoding)
    kept, to_tag = tee(passage for passage in passages if not wanted.isdisjoint(passage.tokens))
    return zip(kept, model.tag(passage.tokens for passage in to_tag), strict=True)


def _passages(
    model: MultiPrototypeWord2Vec, sentences: Any, corpus_file: Any, encoding: str
) -> Iterator[Passage]:
    open_corpus(sentences, corpus_file, passes=1, encoding=encoding)  # Checks the arguments.
    if corpus_file is not None:
        sources = find_sources(corpus_file, passes=1)
        sentences = (line for source in sources for line in _lines(read_blocks(source, encoding)))
    for sentence in sentences:
        if isinstance(sentence, str):
            yield Passage(model.tokenize(sentence), sentence)
        else:
            yield Passage(list(sentence))


def _lines(blocks: Iterable[bytes]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        *lines, rest = (rest + block.decode("utf-8", "surrogatepass")).split("\n")
        yield from lines
        if len(rest) > _LONGEST_LINE:
            end = rest.rfind(" ") + 1 or len(rest)
            yield rest[:end]
            rest = rest[end:]
    yield rest
