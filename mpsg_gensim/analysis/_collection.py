"""One side of a comparison: what in it is evidence, read once and kept in temporary files."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from hashlib import blake2b
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.tokens import END, UNKNOWN
from mpsg_gensim._kernel.loops import WINDOW_WIDTH, UseEncoder
from mpsg_gensim._sense import Sense
from mpsg_gensim._senses.spool import Spool
from mpsg_gensim._uses import Block, Scan, Shelf, Use
from mpsg_gensim._uses.blocks import spans_of
from mpsg_gensim.analysis._distance import Sample

logger = logging.getLogger(__name__)

_FEWEST_DOCUMENTS, _STRETCHES = 5, 20
_MOST_DOCUMENTS = 1 << 16  # Beyond this, neighbours are resampled together.
_USES_PER_SCAN = 1 << 19
_SEEN_BYTES = 1 << 25  # Of 10 million passages, 1 in 10,000 is wrongly taken for a copy.
_WORDING = 5  # Uses with this many words the same on each side are one example.
_NUMBER = re.compile(r"\W*\d")
# A short token that one of these ties to another is a piece, as in "won't" and "re-elect". A longer
# one is mostly a word in its own right, as in "l'économie" and "long-term".
_TIES, _LONGEST_PIECE = list(map(ord, "'\u2019.-\u2010")), 3
_TITLE_CHARACTERS = 100
_TITLE = re.compile(r".*\w[^\S\n]*\n\s*\n", re.DOTALL)


class Occurrences(NamedTuple):
    """A sample of one word's uses, in the order of the text."""

    positions: np.ndarray
    documents: np.ndarray
    windows: np.ndarray
    vectors: np.ndarray
    sample: Sample

    def furthest(self, direction: np.ndarray, count: int) -> list[int]:
        """The positions of the uses that lie furthest in a direction, with no repeats.

        Each is from another document, and in other words: texts quote each other.
        """
        documents, middle = self.documents, WINDOW_WIDTH // 2
        wordings = self.windows[:, middle - _WORDING : middle + _WORDING + 1]
        left, found = np.argsort(self.vectors @ -direction, kind="stable"), list[int]()
        while len(left) and len(found) < count:
            found.append(int(self.positions[best := left[0]]))
            is_new = (documents != documents[best]) & (wordings != wordings[best]).any(axis=1)
            left = left[is_new[left]]
        return found


class Collection:
    """Call `add` for each block, then `finish`; after that it answers for any word.

    A word goes by its index. Each of the senses in `apart` counts as a word of its own, and they
    are numbered on from the last word. Beyond those, each word has a number for its artefacts,
    which are thus context to other words and no evidence for their own; but the words and senses
    whose numbers are `named` keep all their uses. `word_of` has each number's word.
    """

    def __init__(
        self, scan: Scan, apart: Sequence[Sense], named: list[int], quoted: bool, stack: ExitStack
    ) -> None:
        self._scan, self._quoted, wv = scan, quoted, scan.wv
        numbers = list(map(scan.number, apart))
        self.word_of = np.r_[np.arange(len(wv)), scan.owners[numbers], np.arange(len(wv))]
        self.totals = np.zeros(len(wv) + len(apart), np.int64)  # The uses of each.
        self.files: set[str] = set()
        self._counted_as = scan.owners.copy()  # By the number of a sense.
        self._counted_as[numbers] = range(len(wv), len(self.totals))
        self._sense_counts = np.zeros_like(scan.counts)
        self._artefacts, self._named = Artefacts(wv.index_to_key), named
        self._spool = stack.enter_context(Spool(len(self.word_of)))
        self._shelf = stack.enter_context(Shelf())
        self._seen = np.zeros(_SEEN_BYTES, np.uint8).data
        self._starts: Any = []  # Where each document starts in the spool, or each run of them.
        self._document: Any = None
        self._documents, self._together = 0, 1
        self._end = WINDOW_WIDTH  # The spool begins with a margin.

    def add(self, block: Block, after: Passage | None) -> None:
        """Count each word and each sense, and keep the first copy of each passage."""
        ids, is_kept = block.ids.copy(), block.ids != UNKNOWN
        for found in self._scan.find(block):
            ids[found.positions] = self._counted_as[found.senses]
            np.add.at(self._sense_counts, found.senses, 1)
        np.add.at(self.totals, ids[ids >= 0], 1)
        bounds = pairwise([*block.starts.tolist(), len(ids)])
        for passage, (start, stop) in zip(block.passages, bounds, strict=True):
            known = ids[start:stop][is_kept[start:stop]]  # With its END.
            if len(known) > 1 and self._is_new(known[:-1]):
                self._enter(passage)
                self._end += len(known)
            else:
                is_kept[start:stop] = False
        self.files.update(passage.source for passage in block.passages if passage.source)
        is_aside = self._artefacts.among(block, after) & (ids >= 0) & ~np.isin(ids, self._named)
        ids[is_aside] = block.ids[is_aside] + len(self.totals)
        self._spool.append(ids[is_kept])
        if self._quoted:
            self._shelf.add(block, np.flatnonzero(is_kept))

    def finish(self, name: str) -> None:
        """End the text, which messages call by this name."""
        self._spool.finish()
        if self._spool.failure:
            raise self._spool.failure
        if not self.totals.any():
            raise ValueError(f"the {name} text holds no word that the model knows")
        self.counts = self._spool.counts[: len(self.totals)]  # Without copies and artefacts.
        self._starts = np.array(self._starts)
        if self._documents < _FEWEST_DOCUMENTS:
            logger.warning(
                "the %s text has too few documents to resample (%i), so %i equal stretches of it "
                "stand in for them; for sound intervals, give each document its own file or row",
                *(name, self._documents, _STRETCHES),
            )
            self._starts = np.linspace(WINDOW_WIDTH, self._end, _STRETCHES, endpoint=False)

    def shares(self, word: int) -> list[float]:
        """How the uses of a word that occurs divide among its senses."""
        is_whole = word < len(self._scan.wv)
        numbers = self._scan.numbers(self._scan.wv.index_to_key[word]) if is_whole else ()
        counts = self._sense_counts[numbers].tolist() if len(numbers) > 1 else [1]
        return [count / sum(counts) for count in counts]

    def occurrences(
        self, words: np.ndarray, most: int, encoder: UseEncoder
    ) -> Iterator[Occurrences]:
        """Up to so many uses of each of the ascending `words`, from all over the text."""
        quotas = self.counts[words].clip(max=most)
        cuts = np.flatnonzero(np.diff(np.cumsum(quotas) // _USES_PER_SCAN)) + 1
        for some, wanted in zip(np.split(words, cuts), np.split(quotas, cuts), strict=True):
            for positions in np.split(self._spool.sample(some, wanted), np.cumsum(wanted)[:-1]):
                documents = np.searchsorted(self._starts, positions, side="right")
                windows = self._spool.windows(positions)
                windows[windows >= 0] = self.word_of[windows[windows >= 0]]
                uses = encoder.uses(windows)
                yield Occurrences(positions, documents, windows, uses, Sample.of(uses, documents))

    def quotes(self, positions: list[int]) -> list[Use]:
        return self._shelf.order(at - WINDOW_WIDTH for at in positions)

    def _is_new(self, ids: np.ndarray) -> bool:
        """By a Bloom filter, which never misses a copy, and whose size is fixed."""
        was_new = False
        for code in memoryview(blake2b(ids.data, digest_size=16).digest()).cast("I"):
            at, bit = code // 8 % _SEEN_BYTES, 1 << code % 8
            was_new |= not self._seen[at] & bit
            self._seen[at] |= bit
        return was_new

    def _enter(self, passage: Passage) -> None:
        if (document := (passage.source, passage.id)) == self._document:
            return
        if self._documents % self._together == 0:
            self._starts.append(self._end)
        if len(self._starts) > _MOST_DOCUMENTS:
            self._starts, self._together = self._starts[::2], 2 * self._together
        self._document, self._documents = document, self._documents + 1


class Artefacts:
    """Finds tokens that only say how a text was typed: numbers, pieces of words and title lines."""

    def __init__(self, vocabulary: Sequence[Any]) -> None:
        is_number = np.array([bool(_NUMBER.match(str(word))) for word in vocabulary])
        # Where most words are numbers, they are ids. The last two are END and UNKNOWN.
        self._is_number = np.r_[is_number & (is_number.mean() < 1 / 2), False, False]

    def among(self, block: Block, after: Passage | None) -> np.ndarray:
        """For each position, whether it holds one. `after` is the next passage of the text."""
        passages, found = block.passages, self._is_number.take(block.ids)
        texts, spans = [passage.written for passage in passages], list(map(spans_of, passages))
        owners = np.arange(len(spans)).repeat(list(map(len, spans)))
        starts, ends = np.concatenate(spans).T
        is_title = ends <= np.array([*map(_title_end, passages, [*passages[1:], after])])[owners]

        offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])[owners]
        joined = "\n".join([*texts, ""]).encode("utf-32-le", "surrogatepass")
        signs = np.frombuffer(joined, np.int32)[ends + offsets]
        is_tied = np.isin(signs, _TIES) & (np.roll(starts + offsets, -1) == ends + offsets + 1)
        is_piece = (is_tied | np.roll(is_tied, 1)) & (ends - starts <= _LONGEST_PIECE)
        is_initial = (signs == ord(".")) & (ends - starts == 1)
        found[block.ids != END] |= is_title | is_piece | is_initial
        return found


def _title_end(passage: Passage, after: Passage | None) -> int:
    """A title stands apart at the start of a longer text, and has no mark at its end."""
    if (room := _TITLE_CHARACTERS - passage.start) <= 0:
        return 0
    file_goes_on = after and passage.source and passage.id == passage.source == after.source
    title = _TITLE.match(passage.written[:room] + "\n\n" * bool(file_goes_on), 0, room)
    return title.end() if title else 0
