"""A word's usages: fine groups of its uses, which a person sorts into senses."""

from collections.abc import Iterable, Iterator
from dataclasses import InitVar, dataclass
from functools import partial
from itertools import compress, repeat
from typing import Any
from unicodedata import category

import numpy as np

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.tokens import END, UNKNOWN
from mpsg_gensim._kernel.loops import WINDOW_WIDTH, cut_windows
from mpsg_gensim._results.results import Results
from mpsg_gensim._senses.learning import recipe
from mpsg_gensim._senses.learning.examples import Example
from mpsg_gensim._senses.learning.learner import Grouper
from mpsg_gensim._senses.learning.naming import Namer
from mpsg_gensim._senses.learning.sampling import Sample, by_word, has_context
from mpsg_gensim._senses.learning.teaching import space_of
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._senses.spool import Uses
from mpsg_gensim._uses import Drawn, Scan, Shelf, Use, UseSampler
from mpsg_gensim._uses.use import with_examples
from mpsg_gensim.analysis._collocations import spelt, usual_phrase
from mpsg_gensim.keyedvectors import MultiKeyedVectors
from mpsg_gensim.model import MultiPrototypeWord2Vec, scan_of

_TELLING_WORDS = 5
_PHRASE_SHARE = 0.4  # Of a usage's uses.
_NEAR = 10  # The tokens on each side that a reader of the example is likely to see.
_COMMON_TEXT = 0.85  # The common words are those that make up this much of the text.
_SHORTLISTED = 100
_BEST_BYTES = 110  # Of UTF-8, in which a sentence is about as long in any script.
_FRAGMENT, _SAME_PLACE = 0.2, 0.02  # What is left of the merit of such an example.
_LINES_OF_A_TOPIC = 100  # One file may hold many articles.


@dataclass(frozen=True)
class Usage:
    """Uses of a word that are much alike: often one phrase or one topic. Teach it as an example.

    Attributes:
        word: The word.
        number: Its place among the word's usages, which come largest first, from 0.
        share: Its share of the word's sampled uses.
        sense: The key of the sense that most of them have today.
        label: That sense's label.
        phrase: The longest phrase with the word that many of them have, if any.
        words: The words nearby that best set it apart.
        examples: Good and varied examples.
    """

    word: Any
    number: int
    share: float
    sense: str
    label: str
    phrase: str
    words: list[str]
    examples: list[Use]
    sample: InitVar[tuple[np.ndarray, list[Example]]]

    def __post_init__(self, sample: tuple[np.ndarray, list[Example]]) -> None:
        vars(self)["_sample"] = sample  # Not a field, which would make it a column of every table.

    def sampled_uses(self, wv: MultiKeyedVectors, word: Any) -> list[Example]:
        """What it stands for when `word` is taught in a model with these vectors."""
        vector, uses = vars(self)["_sample"]
        if word != self.word:
            raise ValueError(f"this is a usage of {self.word!r}, not of {word!r}")
        if not np.array_equal(vector, wv[word]):
            raise ValueError(
                f"this usage of {word!r} is another model's, or from before this one was trained "
                "further; call analysis.usages with this model"
            )
        return list(uses)

    def __str__(self) -> str:
        signs = ", ".join([f'"{self.phrase}"'] * bool(self.phrase) + self.words)
        head = f"{self.number}  {self.share:.0%}  {self.word}#{self.label}  {signs}".rstrip()
        return with_examples([head], self.examples)


def usages(
    model: MultiPrototypeWord2Vec,
    words: Any,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    examples: int = 3,
    encoding: str | None = None,
) -> Results[Usage]:
    """Up to 12 fine groups of a word's uses, to sort into senses with `teach_senses`.

    They come from a repeatable sample of 1,000 uses, in one pass and in bounded memory.

    Args:
        model: A model whose senses can be taught.
        words: A word; or many, whose usages follow each other. A sense stands for its uses alone.
        examples: How many examples to give for each usage.

    Raises:
        ValueError: The text lacks a word.
    """
    examples = whole_number("examples", examples, 0)
    scan = scan_of(model, words, sentences, corpus_file, encoding)
    with Shelf() as shelf:
        survey = Survey(scan, shelf)
        for found in scan:
            survey.sampler.offer(found, found.senses)
        records = [usage for word in scan.named for usage, _ in survey.usages(word, examples)]
    return Results(records, Usage, scan.inputs)


class Survey:
    """Usages and good examples, once its `sampler` has been offered a scan's uses by sense."""

    def __init__(self, scan: Scan, shelf: Shelf) -> None:
        if not scan.named:
            raise ValueError("there is nothing to look for; name a word")
        self.sampler = UseSampler(shelf, recipe.MAX_USES, WINDOW_WIDTH)
        self._scan, self._shelf, self._encoder = scan, shelf, space_of(scan.reader).encoder()
        self._grouper = Grouper(self._encoder, scan.reader.constants.sharpness, 1)
        self._namer, counts = Namer(scan.wv), word_counts(scan.wv)
        ranked = -np.sort(-counts)
        least = ranked[ranked.cumsum().searchsorted(_COMMON_TEXT * ranked.sum())]
        self._is_rare = np.r_[counts < least, False, False]
        self._is_rare[UNKNOWN] = True

    def usages(self, word: Any, examples: int) -> Iterator[tuple[Usage, Drawn]]:
        """The word's usages, largest first, each with its sampled uses."""
        scan, wv, (drawn, sample) = self._scan, self._scan.wv, self._sample(word)
        found = self._grouper.usages(sample)
        sizes = np.bincount(nearest := found.posteriors.argmax(axis=0))
        centres = sample.windows[:1, WINDOW_WIDTH // 2].repeat(len(found.means))
        vectors = self._encoder.leaning(centres, found.means, recipe.LEAN, True)
        candidates, scores = self._namer.nearby.scores(*sample, found.posteriors, vectors)
        names = [wv.index_to_key[index] for index in candidates]
        share = min(sum(sense.prior for sense in scan.named[word]) / len(nearest), 1)
        tokens = ([wv.index_to_key[id] for id in ids if id >= 0] for ids in sample.windows.tolist())
        positions = (sample.windows[:, : WINDOW_WIDTH // 2] >= 0).sum(axis=1).tolist()
        lesson = list(map(Example, tokens, positions, sample.weights.tolist(), repeat(share)))
        for number, row in enumerate(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]):
            own = drawn.taking(is_own := nearest == row)
            _, key, label = scan.names(int(np.bincount(own.senses).argmax()))
            phrases = (usual_phrase(own.around, side, _PHRASE_SHARE) for side in (-1, 1))
            frame, _ = max(phrases, key=lambda phrase: (len(phrase[0]), len(phrase[1])))
            best = np.argsort(-scores[row])[: np.count_nonzero(scores[row] > 0)]
            usage = Usage(
                word,
                number,
                share=len(own.senses) / len(nearest),
                sense=key,
                label=label,
                phrase=spelt(frame, word, scan)[1] if frame else "",
                words=[str(names[at]) for at in best if names[at] != word][:_TELLING_WORDS],
                examples=self.examples(own, examples),
                sample=(wv[word].copy(), list(compress(lesson, is_own))),
            )
            yield usage, own

    def examples(self, drawn: Drawn, count: int) -> list[Use]:
        """Order some fit for a dictionary, from among the typical uses that have few rare words."""
        near = drawn.around[:, WINDOW_WIDTH - _NEAR : WINDOW_WIDTH + _NEAR + 1]
        uses = unit_rows(self._encoder.uses(_windows(near)))
        fits = (uses @ unit_rows(uses.sum(axis=0, keepdims=True))[0]).clip(0.05)
        rarity = self._is_rare[near].sum(axis=1) / (near != END).sum(axis=1)
        merits = fits**3 * np.exp(-4 * rarity)
        best = np.argsort(-merits, kind="stable")[:_SHORTLISTED]
        choose = partial(best_examples, count, merits[best], near[best])
        return self._shelf.order(drawn.tickets[best], choose)

    def _sample(self, word: Any) -> tuple[Drawn, Sample]:
        """The uses that have a context, in the order of the text and weighed as in training."""
        drawn = self.sampler.of(*self._scan.numbers(word))
        drawn = drawn.taking(drawn.positions.argsort())
        windows = _windows(drawn.around)
        uses = Uses(np.zeros(1, int), np.array([0, len(windows)]), drawn.positions, lambda: windows)
        if (sample := by_word(uses)[0]) is None:
            raise ValueError(
                f"the text has no use of {word!r} with a known word beside it; give other text"
            )
        return drawn.taking(has_context(windows)), sample


def _windows(around: np.ndarray) -> np.ndarray:
    """The kernel's, for rows of `Drawn.around`."""
    ids = np.c_[around, np.full(len(around), END, np.int32)]
    return cut_windows(ids.ravel(), np.arange(around.shape[1] // 2, ids.size, ids.shape[1]))


def best_examples(count: int, merits: np.ndarray, near: np.ndarray, uses: list[Use]) -> list[Use]:
    """Whole sentences of moderate length, unlike each other, and if it can be from far apart."""
    words, chosen = list(map(set, near.tolist())), list[Use]()
    merits = merits * [_readability(use.text) for use in uses]
    while len(chosen) < count and merits.any():
        chosen.append(last := uses[best := merits.argmax()])
        for row, use in enumerate(uses):
            apart = abs((use.line or 0) - (last.line or 0))
            places = (use.id == last.id) * (1 + (apart < _LINES_OF_A_TOPIC) + (apart == 0))
            fresh = len(words[row] - words[best]) / len(words[row])
            merits[row] *= (use.text != last.text) * _SAME_PLACE**places * (fresh + 0.01) ** 2
    return chosen


def _readability(text: str) -> float:
    is_cut = text.startswith("...") or text.endswith("...")
    is_whole = not is_cut and not text[0].islower() and category(text[-1]).startswith("P")
    figures = sum(category(character)[0] in "NS" for character in text) / len(text)
    misfit = np.log(len(text.encode(errors="replace")) / _BEST_BYTES)
    return float(np.exp(-(misfit**2) - 10 * figures) * (1 if is_whole else _FRAGMENT))
