"""A corpus of Python sentences."""

import inspect
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpsg_gensim._corpus.base import Batch, Corpus, Passage
from mpsg_gensim._corpus.records import Fields, RowError, frame_rows, is_frame, is_missing
from mpsg_gensim._corpus.tokenizers import Tokenizer, given_tokens
from mpsg_gensim._corpus.tokens import MAX_SENTENCE_TOKENS, TokenCounter, TokenEncoder

_REITERABLE = (
    "pass a list, an object whose __iter__ starts again each time, or a file as corpus_file"
)


class SentenceCorpus(Corpus):
    """An iterable of token lists, strings, dict rows or spaCy `Doc`s, or a DataFrame.

    `fields` comes from `Documents`, whose items are texts whatever the tokenizer.
    """

    def __init__(
        self, sentences: Any, passes: int, tokenizer: Tokenizer, fields: Fields | None = None
    ) -> None:
        if isinstance(sentences, str | bytes | os.PathLike):
            raise TypeError(
                f"sentences must be an iterable of token lists, got {reprlib.repr(sentences)}; "
                "to read a file, pass its name as corpus_file=..."
            )
        if not isinstance(sentences, Iterable):
            raise TypeError(
                f"sentences must be an iterable of token lists, got {reprlib.repr(sentences)}"
            )
        rereads_iterator = passes > 1 and isinstance(sentences, Iterator)
        if rereads_iterator and not _may_rewind(sentences):
            raise TypeError(
                f"sentences is a one-shot iterator ({type(sentences).__name__}), but the corpus "
                f"is read {passes} times; {_REITERABLE}"
            )
        self._sentences = sentences
        self._tokenizer, self._fields = tokenizer, fields or Fields()
        self._are_documents = fields is not None or is_frame(sentences)
        self._empty_means_used_up = rereads_iterator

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
                piece = tokens
                if len(tokens) > MAX_SENTENCE_TOKENS:
                    piece = tokens[start : start + MAX_SENTENCE_TOKENS]
                encoder.add(piece)
                words += len(piece)
            sentences += 1
        if words:
            yield Batch(words, sentences, encoder.take().view)

    def sentences(self) -> Iterator[list[Any]]:
        return map(list, self._token_lists())

    def preview(self) -> Iterator[list[Any]]:
        return self.sentences() if isinstance(self._sentences, Sequence) else iter(())

    def passages(self) -> Iterator[Passage]:
        return (self._passage(item, row) for row, item in enumerate(self._items()))

    def fill_counter(self, max_size: int) -> Iterator[tuple[TokenCounter, bool]]:
        counter = TokenCounter()
        yield counter, False
        for tokens in self._token_lists():
            counter.count(tokens)
            yield counter, True

    def _token_lists(self) -> Iterator[list[Any]]:
        empty = True
        takes_strings = self._are_documents or self._tokenizer.takes_raw_text
        for row, item in enumerate(self._items()):
            empty = False
            if type(item) is list or (isinstance(item, str) and not takes_strings):
                yield _token_list(item)
            else:
                yield self._passage(item, row).tokens
        if empty and self._empty_means_used_up:
            raise TypeError(
                "sentences gave nothing on this pass, like a one-shot iterator that is used up, "
                f"or a wrapper around one; {_REITERABLE}"
            )
        self._empty_means_used_up = not empty

    def _items(self) -> Iterable[Any]:
        given = self._sentences
        return frame_rows(given, self._fields) if is_frame(given) else given

    def _passage(self, item: Any, row: int) -> Passage:
        id: Any = row
        if isinstance(item, Mapping) and (self._are_documents or _is_row(item)):
            try:
                record = self._fields.record(item)
            except RowError as error:
                raise error.at("the documents", row) from None
            item, id = record.text, row if self._fields.id is None else record.id
        elif self._fields.are_named:
            raise TypeError(
                f"a field was named, but row {row} of the documents is {reprlib.repr(item)}, "
                "which has none; pass dicts or a DataFrame, or name no field"
            )
        elif self._are_documents and is_missing(item):
            item = ""
        if isinstance(item, str):
            text, (tokens, spans) = item, self._tokenizer.locate(item)
        elif not _is_spacy_text(item):
            return Passage(list(_token_list(item)), None, id)
        elif self._tokenizer.takes_raw_text:
            text, (tokens, spans) = item.text, self._tokenizer.locate(item.text)
        else:
            text, (tokens, spans) = item.text, given_tokens(_spacy_tokens(item), item.text)
        return Passage(tokens, text, id, locate=spans)


def _is_row(item: Mapping[Any, Any]) -> bool:
    """Tell a row from a bag of words, such as a `Counter`, whose keys are its tokens."""
    return any(value is None or isinstance(value, str | list) for value in item.values())


def _is_spacy_text(item: Any) -> bool:
    return hasattr(item, "text_with_ws") and isinstance(item, Iterable)


def _spacy_tokens(item: Any) -> Iterator[tuple[str, int, int]]:
    """Those of a `Doc`, or of a `Span`, whose tokens count from the start of its `Doc`."""
    before = getattr(item, "start_char", 0)
    return ((token.text, token.idx - before, token.idx - before + len(token)) for token in item)


def encode_sentences(
    sentences: Iterable[Any], key_to_index: Mapping[Any, int]
) -> NDArray[np.int32]:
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
    else:
        try:
            iterator = iter(sentence)
        except TypeError:
            raise TypeError(
                f"each sentence must be a list of tokens, got {reprlib.repr(sentence)}; remove "
                "missing values from the corpus (file names belong in corpus_file)"
            ) from None
        tokens = list(iterator)
    if tokens and type(tokens[0]).__hash__ is None:
        raise TypeError(
            f"tokens must be hashable, like strings and ints, got {reprlib.repr(tokens[0])}; if "
            "each item of the corpus is a list of sentences, flatten it by one level"
        )
    return tokens
