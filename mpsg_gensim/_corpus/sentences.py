"""A corpus of Python sentences."""

import inspect
import os
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from mpsg_gensim._corpus.base import Batch, Corpus, Passage
from mpsg_gensim._corpus.records import Fields, Row, frame_rows, is_frame, is_missing, mapped_rows
from mpsg_gensim._corpus.sources import is_stream
from mpsg_gensim._corpus.token_checks import start_of
from mpsg_gensim._corpus.tokenizers import Tokenizer, given_tokens
from mpsg_gensim._corpus.tokens import MAX_SENTENCE_TOKENS, TokenEncoder
from mpsg_gensim._io.kinds import source_name

_CHECKED_TEXTS = 50
_REITERABLE = (
    "pass a list, an object whose __iter__ starts again each time, or a file as corpus_file"
)


class TokenCounter(Counter[Any]):
    """What a `WordTable` is to files, for lists of any hashable tokens."""

    words = sentences = 0

    def reset(self, counts: Mapping[Any, int]) -> None:
        self.clear()
        self.update(counts)

    def to_dict(self) -> dict[Any, int]:
        return {w.item() if isinstance(w, np.generic) else w: count for w, count in self.items()}


class SentenceCorpus(Corpus):
    """An iterable of token lists, strings, dict rows or spaCy `Doc`s, or a DataFrame.

    `fields` comes from `Documents`, whose items are texts whatever the tokenizer. `check` is shown
    the first passages of each pass, if they are texts.
    """

    def __init__(
        self,
        sentences: Any,
        passes: int,
        tokenizer: Tokenizer,
        fields: Fields | None = None,
        check: Callable[[Iterable[Passage]], None] | None = None,
    ) -> None:
        is_name = isinstance(sentences, str | bytes | os.PathLike)
        if is_name or not (isinstance(sentences, Iterable) or is_frame(sentences)):
            raise TypeError(
                f"sentences must be an iterable of token lists, got {reprlib.repr(sentences)}; "
                "to read a file, pass its name as corpus_file=..."
            )
        rereads_iterator = passes > 1 and isinstance(sentences, Iterator)
        if rereads_iterator and not _may_rewind(sentences):
            raise TypeError(
                f"sentences is a one-shot iterator ({type(sentences).__name__}), but the corpus "
                f"is read {passes} times; {_REITERABLE}"
            )
        self._sentences, self._check = sentences, check
        self._tokenizer, self._fields = tokenizer, fields or Fields()
        self._are_documents = fields is not None or is_frame(sentences)
        self._empty_means_used_up = rereads_iterator
        rereads_list = passes > 1 and type(sentences) is list and tokenizer.is_built_in
        self.is_steady = rereads_list and set(map(type, sentences)) <= {list, str}
        # The files of gensim's corpus readers, or an open one.
        own = getattr(sentences, "__dict__", {})
        named = *own.get("input_files", ()), own.get("source"), own.get("fname"), sentences
        names = (source_name(each) if is_stream(each) else each for each in named)
        self.inputs = [os.fspath(name) for name in names if isinstance(name, str | os.PathLike)]

    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        encoder = TokenEncoder(key_to_index)
        words = sentences = 0
        # The words were counted from something, so only a plain collection may be empty now.
        self._empty_means_used_up |= not isinstance(self._sentences, Sequence | np.ndarray)
        for tokens in self._token_lists():
            # A full batch waits for another token, so that empty sentences make no empty batch.
            for start in range(0, len(tokens), MAX_SENTENCE_TOKENS):
                if words and words >= batch_words:
                    yield Batch(words, sentences, encoder.take().view)
                    words = sentences = 0
                encoder.add(piece := tokens[start : start + MAX_SENTENCE_TOKENS])
                words += len(piece)
            sentences += 1
        if words:
            yield Batch(words, sentences, encoder.take().view)

    def sentences(self) -> Iterator[list[Any]]:
        return map(list, self._token_lists())

    def preview(self) -> Iterator[Passage]:
        given = self._sentences
        is_safe = isinstance(given, Sized) or self._are_documents
        return start_of(self.passages() if is_safe and not isinstance(given, Iterator) else ())

    def passages(self) -> Iterator[Passage]:
        return (self._passage(item, row, self._tokenizer) for row, item in enumerate(self._items()))

    def fill_counter(self, max_size: int) -> Iterator[tuple[TokenCounter, bool]]:
        counter = TokenCounter()
        yield counter, False
        for tokens in self._token_lists():
            counter.update(tokens)
            counter.words, counter.sentences = counter.words + len(tokens), counter.sentences + 1
            yield counter, True

    def _token_lists(self) -> Iterator[list[Any]]:
        empty = True
        takes_strings = self._are_documents or self._tokenizer.takes_raw_text
        # Counting has no vocabulary to mend words by, and training must see what was counted.
        tokenizer = replace(self._tokenizer, is_word=Tokenizer().is_word)
        for row, item in enumerate(self._items()):
            empty = False
            if type(item) is list or (isinstance(item, str) and not takes_strings):
                yield _token_list(item)
            else:
                yield self._passage(item, row, tokenizer).tokens
        if empty and self._empty_means_used_up:
            raise TypeError(
                "sentences gave nothing on this pass, like a one-shot iterator that is used up, "
                f"or a wrapper around one; {_REITERABLE}"
            )
        self._empty_means_used_up = not empty

    def _items(self) -> Iterator[Any]:
        """Each as it is given, or as a `Row`."""
        given, columns = self._sentences, self._fields.columns
        # A generator, since an iterator of the user's may rewind at each `iter`.
        items = frame_rows(given, columns) if is_frame(given) else (item for item in given)
        head = list(islice(items, 1))
        if head and self._is_row(head[0]):
            items = mapped_rows(((i, None) for i in chain(head, items)), columns, "the documents")
            head = [next(items)]
        if self._check and head and isinstance(head[0], str | Row):
            head += islice(items, _CHECKED_TEXTS)
            self._check(self._passage(item, row, self._tokenizer) for row, item in enumerate(head))
        yield from head
        yield from items

    def _is_row(self, item: Any) -> bool:
        """Tell a row from a bag of words, such as a `Counter`, whose keys are its tokens."""
        return isinstance(item, Mapping) and (
            self._are_documents or any(isinstance(x, str | list | None) for x in item.values())
        )

    def _passage(self, item: Any, row: int, tokenizer: Tokenizer) -> Passage:
        if self._is_row(item):
            [item] = mapped_rows([(item, None)], self._fields.columns, f"document {row}")
        elif hasattr(item, "as_py"):  # A cell of an Arrow column.
            item = item.as_py()
        if isinstance(item, Row):
            id = self._fields.id_of(item, row)
            return Passage(tokenizer, item.text(0), id, fields=self._fields.of(item))
        if self._fields.named:
            raise TypeError(
                f"a field was named, but row {row} of the documents is {reprlib.repr(item)}, "
                "which has none; pass dicts or a DataFrame, or name no field"
            )
        if self._are_documents and is_missing(item):
            item = ""
        return passage_of(item, tokenizer, row)


def passage_of(item: Any, tokenizer: Tokenizer, id: Any = None) -> Passage:
    """That of a string, a spaCy `Doc` or `Span`, or tokens."""
    if isinstance(item, str):
        return Passage(tokenizer, item, id)
    if not is_spacy_text(item):
        return Passage(list(_token_list(item)), None, id)
    if tokenizer.takes_raw_text:
        return Passage(tokenizer, item.text, id)
    before = getattr(item, "start_char", 0)  # A `Span`'s tokens count from the start of its `Doc`.
    triples = ((token.text, token.idx - before, token.idx - before + len(token)) for token in item)
    tokens, spans = given_tokens(triples, item.text)
    return Passage(tokens, item.text, id, locate=spans)


def position_in(passage: Passage, doc: Any, position: int) -> int:
    """Where the passage of a spaCy `Doc` or `Span` has the token `doc[position]`."""
    token = doc[position]
    start = token.idx - getattr(doc, "start_char", 0)
    for at, span in enumerate(passage.spans()):
        if span[0] < start + len(token) and start < span[1]:
            return at
    raise KeyError(f"{token.text!r} is no word to this model's tokenizer")


def is_spacy_text(item: Any) -> bool:
    """Tell a `Doc` or `Span`, without importing spaCy."""
    return hasattr(item, "text_with_ws") and isinstance(item, Iterable)


def encode_sentences(sentences: Iterable[Any], key_to_index: Mapping[Any, int]) -> np.ndarray:
    """Return each token's index or UNKNOWN, and END after every sentence, empty or long."""
    encoder = TokenEncoder(key_to_index)
    for sentence in sentences:
        encoder.add(_token_list(sentence))
    return encoder.take()


def _may_rewind(iterator: Any) -> bool:
    """Tell whether an iterator has an `__iter__` of its own, which may start it again."""
    method = type(iterator).__iter__
    return inspect.isfunction(method) and method is not Iterator.__iter__


def _token_list(sentence: Any) -> list[Any]:
    if type(sentence) is list:
        tokens = sentence
    elif isinstance(sentence, str | bytes):
        raise TypeError(
            f"each sentence must be a list of tokens, got the string {reprlib.repr(sentence)}; "
            "split it, as in [text.split() for text in texts], or train with tokenizer='prose' "
            "(file names belong in corpus_file)"
        )
    elif isinstance(sentence, np.ndarray) and sentence.ndim:
        tokens = sentence.tolist()
    elif np.iterable(sentence):
        tokens = list(sentence)
    else:
        raise TypeError(
            f"each sentence must be a list of tokens, got {reprlib.repr(sentence)}; remove "
            "missing values from the corpus (file names belong in corpus_file)"
        )
    if tokens and hasattr(tokens[0], "text_with_ws"):  # Some of spaCy's tokens.
        return list(map(str, tokens))
    if tokens and type(tokens[0]).__hash__ is None:
        raise TypeError(
            f"tokens must be hashable, like strings and ints, got {reprlib.repr(tokens[0])}; if "
            "each item of the corpus is a list of sentences, flatten it by one level"
        )
    return tokens
