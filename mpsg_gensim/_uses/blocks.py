"""Passages in encoded blocks. Text is split in compiled code, and no token becomes an object."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.sentences import encode_sentences
from mpsg_gensim._corpus.token_checks import WATCHED_TOKENS, watching
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._corpus.tokens import END, WordTable, plain_spaces
from mpsg_gensim._senses.context.reader import in_batches

_CHARACTERS_PER_BLOCK, _CHARACTERS_PER_TOKEN = 1 << 17, 6
_PART = re.compile(r".{1,32768}\S*", re.DOTALL)  # A long text is split a part at a time.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # The last space is U+3000.


class Block:
    """Some whole passages. A position is one in their `ids`, which have an END after each."""

    def __init__(self, passages: list[Passage], ids: np.ndarray, offset: int = 0) -> None:
        self.passages, self.ids = passages, ids
        self.offset = offset  # How many positions the text has before these.
        self.starts = np.r_[0, np.flatnonzero(ids == END)[:-1] + 1]
        self.lengths = np.diff(self.starts, append=len(ids))

    def numbers(self, positions: np.ndarray) -> np.ndarray:
        """Which of the passages each position is in."""
        return self.starts.searchsorted(positions, "right") - 1

    def around(self, positions: np.ndarray, reach: int) -> np.ndarray:
        """A row for each position: its id between `reach` on each side, END outside its passage."""
        places = positions[:, np.newaxis] + np.arange(-reach, reach + 1)
        numbers = self.numbers(positions)[:, np.newaxis]
        tokens = places - self.starts[numbers]
        is_inside = (tokens >= 0) & (tokens < self.lengths[numbers])
        return np.where(is_inside, self.ids.take(places, mode="clip"), np.int32(END))


def read_blocks(passages: Iterable[Passage], key_to_index: Mapping[Any, int]) -> Iterator[Block]:
    """One pass over a text, whose start is judged as every text's is."""
    table, judged, offset = None, 0, 0
    with watching(key_to_index) as see:
        for some in in_batches(passages, _CHARACTERS_PER_BLOCK, _size):
            for passage in some if judged < WATCHED_TOKENS else ():
                judged += len(see(passage.opening().tokens))
            tokenizer = built_in_tokenizer(some[0])
            if tokenizer and all(passage.given is tokenizer for passage in some):
                table = table or WordTable(key_to_index)
                ids = _encode(some, tokenizer, table)
            else:
                ids = encode_sentences((passage.tokens for passage in some), key_to_index)
            yield Block(some, ids, offset)
            offset += len(ids)


def built_in_tokenizer(passage: Passage) -> Tokenizer | None:
    """That of a passage which is not yet split, unless it is the user's function."""
    return given if isinstance(given := passage.given, Tokenizer) and given.is_built_in else None


def spans_of(passage: Passage) -> np.ndarray:
    """`passage.spans()` as an array of shape (tokens, 2), which takes a tenth of the memory."""
    if not (tokenizer := built_in_tokenizer(passage)):
        return np.array(passage.spans(), np.int32).reshape(-1, 2)
    found = bytearray()  # It grows in place.
    for part in _PART.finditer(tokenizer.mend(passage.written)):
        if tokenizer.is_prose:
            edges = np.fromiter(chain.from_iterable(tokenizer.spans(part[0])), np.int32)
        else:
            codes = np.frombuffer(f" {part[0]} ".encode("utf-32-le", "surrogatepass"), np.int32)
            is_space = _IS_SPACE.take(codes, mode="clip")
            edges = (is_space[1:] != is_space[:-1]).nonzero()[0].astype(np.int32)
        found += (edges + part.start()).data
    return np.frombuffer(found, np.int32).reshape(-1, 2)


def _size(passage: Passage) -> int:
    text = passage.text
    return len(passage.tokens) * _CHARACTERS_PER_TOKEN if text is None else len(text)


def _encode(passages: list[Passage], tokenizer: Tokenizer, table: WordTable) -> np.ndarray:
    lines = [tokenizer.mend(passage.written).replace("\n", " ") for passage in passages]
    found = []
    # The last line's end comes apart, since adding it would copy a huge passage.
    for text in chain(map(re.Match.group, _PART.finditer("\n".join(lines))), "\n"):
        plain = plain_spaces(f"{tokenizer.words(text)} ".encode("utf-8", "surrogatepass"))
        found.append(table.encode(plain, len(plain), by_line=True).copy())
    return np.concatenate(found)
