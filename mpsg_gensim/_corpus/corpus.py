"""Corpora, from files or from Python sentences, as word counts and batches of word indices.

Batches depend on the tokens alone, never on how they were stored, so the same text trains the
same model from any source.
"""

import inspect
import logging
import os
import re
import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.utils import prune_vocab
from numpy.typing import NDArray

from mpsg_gensim._corpus.prose import check_tokenizer, tokenize, tokenize_blocks
from mpsg_gensim._corpus.text import Source, check_encoding, read_numbered_blocks, source_name
from mpsg_gensim._corpus.tokens import (
    END,
    MAX_SENTENCE_TOKENS,
    UNKNOWN,
    BatchCutter,
    TokenCounter,
    TokenEncoder,
    WordTable,
    plain_spaces,
)

__all__ = ["END", "UNKNOWN", "Batch", "Corpus", "Counts", "encode_sentences", "open_corpus"]

logger = logging.getLogger(__name__)

MAX_TOKEN_BYTES = 1 << 20

_URI = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_HIDDEN_ON_WINDOWS = ("desktop.ini", "thumbs.db")
_REITERABLE = (
    "pass a list, an object whose __iter__ starts again each time, or a file as corpus_file"
)

_Counter = WordTable | TokenCounter


@dataclass(frozen=True)
class Counts:
    """Each word's count, in order of first appearance, and the size of the corpus."""

    vocab: dict[Any, int]
    words: int
    sentences: int


@dataclass(frozen=True)
class Batch:
    """One job for a worker.

    Attributes:
        words: The number of tokens, unknown ones included.
        sentences: Its share of `Counts.sentences`.
        encode: Returns each token's index or UNKNOWN, and END after each sentence or piece of
            one; an empty sentence leaves no trace. Any thread may call it, at any later time.
    """

    words: int
    sentences: int
    encode: Callable[[], NDArray[np.int32]]


class Corpus(ABC):
    """Sentences to read in passes. Each call of a method is one pass."""

    def count(
        self,
        max_vocab_size: int | None = None,
        trim_rule: Callable[..., int] | None = None,
        progress_per: int = 10000,
    ) -> Counts:
        """Count the words, pruning rare ones on the way exactly as gensim does."""
        max_size = int(min(max_vocab_size or sys.maxsize, sys.maxsize))
        min_count = 1
        next_report = 0
        for counter, at_sentence_end in self._count(max_size):
            if at_sentence_end and len(counter) > max_size:
                vocab = counter.to_dict()
                prune_vocab(vocab, min_count, trim_rule=trim_rule)
                counter.reset(vocab)
                min_count += 1
            if counter.sentences >= next_report:
                logger.info(
                    "PROGRESS: at sentence #%i, processed %i words, keeping %i word types",
                    counter.sentences,
                    counter.words,
                    len(counter),
                )
                next_report = counter.sentences + progress_per
        return Counts(counter.to_dict(), counter.words, counter.sentences)

    @abstractmethod
    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        """Yield batches that end at the first sentence end at or after `batch_words` tokens.

        A sentence is cut after every MAX_SENTENCE_TOKENS tokens, and a cut counts as an end.
        """

    @abstractmethod
    def sentences(self) -> Iterator[list[Any]]:
        """Yield a new list of tokens for each sentence that `count` counts."""

    @abstractmethod
    def _count(self, max_size: int) -> Iterator[tuple[_Counter, bool]]:
        """Fill a counter, yielding it at the start and now and then, with "may prune now".

        That must be true at each sentence end at which it holds over `max_size` words.
        """


def open_corpus(
    sentences: Any,
    corpus_file: Any,
    *,
    passes: int,
    encoding: str = "utf-8",
    tokenizer: str = "whitespace",
) -> Corpus:
    """Check the corpus arguments of a model's method, and return the corpus unread.

    Args:
        sentences: An iterable of token lists (or of strings, for the prose tokenizer), or None.
        corpus_file: A path, a folder, a smart_open URI, a binary stream, a list of these, or None.
        passes: How often the corpus will be read.
        encoding: The encoding of files that have no byte order mark.
        tokenizer: "whitespace" or "prose".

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
        return _FileCorpus(find_sources(corpus_file, passes), encoding, tokenizer)
    return _IterableCorpus(sentences, passes, tokenizer)


def encode_sentences(
    sentences: Iterable[Any], key_to_index: Mapping[Any, int]
) -> NDArray[np.int32]:
    """Return each token's index or UNKNOWN, and END after every sentence, empty or long."""
    encoder = TokenEncoder(key_to_index)
    for sentence in sentences:
        encoder.add(_token_list(sentence, "whitespace"))
    return encoder.take()


class _FileCorpus(Corpus):
    def __init__(self, sources: list[Source], encoding: str, tokenizer: str) -> None:
        self._sources = sources
        self._encoding = encoding
        self._tokenizer = tokenizer
        self._table = WordTable({})
        self._table_contents: tuple[list[Any], list[int]] = ([], [])

    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        table = self._table_for(key_to_index)
        cutter = BatchCutter(int(batch_words))
        parts: list[bytes] = []

        def take_batch() -> Batch:
            words, sentences = cutter.words, cutter.sentences
            encode = partial(table.encode, b"".join(parts), words + sentences)
            cutter.words = cutter.sentences = 0
            parts.clear()
            return Batch(words, sentences, encode)

        for text in self._plain_text():
            start = 0
            while start < len(text) and (stop := cutter.advance(text, start)) >= 0:
                parts.append(text[start:stop])
                yield take_batch()
                start = stop
            parts.append(text[start:])
        if cutter.words:
            yield take_batch()

    def sentences(self) -> Iterator[list[Any]]:
        tokens: list[str] = []
        for text in self._plain_text():
            for number, line in enumerate(text.decode("utf-8", "surrogatepass").split("\n")):
                if number and tokens:
                    yield tokens
                    tokens = []
                tokens += line.split()
                while len(tokens) >= MAX_SENTENCE_TOKENS:
                    yield tokens[:MAX_SENTENCE_TOKENS]
                    del tokens[:MAX_SENTENCE_TOKENS]

    def _count(self, max_size: int) -> Iterator[tuple[_Counter, bool]]:
        table = WordTable({})
        yield table, False
        for text in self._plain_text():
            start = 0
            while 0 <= start < len(text):
                start = table.count(text, start, max_size)
                yield table, start >= 0

    def _table_for(self, key_to_index: dict[Any, int]) -> WordTable:
        # By contents, not identity: a callback may change the vocabulary between passes.
        contents = list(key_to_index), list(key_to_index.values())
        if contents != self._table_contents:
            self._table, self._table_contents = WordTable(key_to_index), contents
        return self._table

    def _plain_text(self) -> Iterator[bytes]:
        """Yield blocks of whole tokens, each followed by spaces or LF; every file ends in LF."""
        for source in self._sources:
            blocks = read_numbered_blocks(source, self._encoding)
            if self._tokenizer == "prose":
                blocks = tokenize_blocks(blocks, MAX_TOKEN_BYTES)
            unfinished = b""
            for line, block in blocks:
                text = unfinished + plain_spaces(block)
                # Blocks are shorter than the limit, so such a token began on this block's line.
                if len(text) > MAX_TOKEN_BYTES and any(
                    len(token) > MAX_TOKEN_BYTES for token in text.split()
                ):
                    raise ValueError(
                        f"{source_name(source)}, line {line}: a token is longer than the limit of "
                        f"{MAX_TOKEN_BYTES:,} bytes; put spaces between the words, or remove it"
                    )
                end = max(text.rfind(b" "), text.rfind(b"\n")) + 1
                text, unfinished = text[:end], text[end:]
                if text.isspace():  # or a long blank stretch would pile up in one batch
                    yield b"\n" if b"\n" in text else b" "
                elif text:
                    yield text
            yield unfinished + b"\n"


class _IterableCorpus(Corpus):
    def __init__(self, sentences: Any, passes: int, tokenizer: str) -> None:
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
        self._tokenizer = tokenizer
        self._empty_means_used_up = rereads_iterator

    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        encoder = TokenEncoder(key_to_index)
        words = sentences = 0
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

    def _count(self, max_size: int) -> Iterator[tuple[_Counter, bool]]:
        counter = TokenCounter()
        yield counter, False
        for tokens in self._token_lists():
            counter.count(tokens)
            yield counter, True

    def _token_lists(self) -> Iterator[list[Any]]:
        empty = True
        for sentence in self._sentences:
            empty = False
            yield _token_list(sentence, self._tokenizer)
        if empty and self._empty_means_used_up:
            raise TypeError(
                f"sentences gave nothing on this pass, like a one-shot iterator that is used up; "
                f"{_REITERABLE}"
            )
        self._empty_means_used_up = not empty


def _may_rewind(iterator: Any) -> bool:
    """Tell whether an iterator has an `__iter__` of its own, which may start it again."""
    method = type(iterator).__iter__
    return inspect.isfunction(method) and method is not Iterator.__iter__


def _token_list(sentence: Any, tokenizer: str) -> list[Any]:
    if type(sentence) is list:
        tokens = sentence
    elif isinstance(sentence, str) and tokenizer == "prose":
        tokens = tokenize(sentence, tokenizer)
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


def find_sources(corpus_file: Any, passes: int) -> list[Source]:
    """Return the files, URIs and streams that `corpus_file` stands for, in reading order."""
    is_one = isinstance(corpus_file, str | bytes) or hasattr(corpus_file, "read")
    items = corpus_file if isinstance(corpus_file, Iterable) and not is_one else [corpus_file]
    sources = [source for item in items for source in _expand(item, passes)]
    if not sources:
        raise TypeError("corpus_file is an empty list; name at least one file")
    return sources


def _expand(item: Any, passes: int) -> list[Source]:
    if isinstance(item, str) and _URI.match(item) and not item.startswith("file://"):
        return [item]
    if isinstance(item, str | bytes | os.PathLike):
        name = os.path.expanduser(os.fsdecode(item).removeprefix("file://"))
        if os.path.isdir(name):
            if files := list(_walk(Path(name))):
                return files
            raise TypeError(f"corpus_file {name!r} is a folder with no visible files in it")
        if not os.path.exists(name):
            raise TypeError(f"corpus_file must be an existing file or folder, got {name!r}")
        if os.path.isfile(name):
            return [name]
        item = name
    elif not hasattr(item, "read"):
        raise TypeError(
            f"corpus_file must be a path or a list of paths, got {reprlib.repr(item)}; "
            "token lists belong in sentences"
        )
    if passes > 1:
        raise TypeError(
            f"{source_name(item)} is a pipe or an open stream, but the corpus is read {passes} "
            "times; save it to a file and pass that file's name"
        )
    return [item]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Source]:
    """Yield the visible files under a folder, in the same order on every system."""
    if (real := folder.resolve()) in above:  # a link back up
        return
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if name.startswith(".") or name.lower() in _HIDDEN_ON_WINDOWS:
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file():
            yield path
        elif not path.exists():
            raise TypeError(f"{path} is a link to a missing file; repair or remove it")
