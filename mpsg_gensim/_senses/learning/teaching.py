"""The edits that read uses: relearning and teaching. They take the default method's space."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec
from scipy.special import softmax

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.records import as_typed
from mpsg_gensim._corpus.sentences import is_spacy_text
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._corpus.tokens import END
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._kernel.loops import cut_windows
from mpsg_gensim._sense import Sense, sense_key
from mpsg_gensim._senses.context.reader import ContextReader
from mpsg_gensim._senses.context.space import Space
from mpsg_gensim._senses.learning.editing import check_new_label, give, senses_of
from mpsg_gensim._senses.learning.examples import Example, read_lesson, uses_in
from mpsg_gensim._senses.learning.learner import Learner, Task
from mpsg_gensim._senses.learning.recipe import MAX_USES
from mpsg_gensim._senses.learning.rows import Senses
from mpsg_gensim._senses.learning.sampling import Sample, Sampler, by_word, has_context
from mpsg_gensim._senses.spool import Spool
from mpsg_gensim._senses.team import ProcessTeam
from mpsg_gensim._vectors.keys import locate
from mpsg_gensim._vectors.labels import ONLY

# A few examples are a noisy mean. The senses that they fall in today stand for many uses, and
# count as this many more examples.
_BORROWED_EXAMPLES = 4
# A sense that stays counts as this many typed examples: against those that correct its mean, and
# against those that leave it with some of its prior. A larger prior would draw its clear uses too.
_KEPT_EXAMPLES, _STAYING_EXAMPLES = 10, 100
# How much the examples count against the whole sample of a corpus that refines them.
_EXAMPLES_WEIGHT = 1.0
_FEWEST_USES_A_SENSE = 8

Text = Iterable[np.ndarray]  # Blocks of encoded passages.
Lesson = Mapping[str, Any] | StrPath  # The uses of each label, or a table of them.


class _Taught(NamedTuple):
    """The examples of one label: their vectors, and their weights and shares as in `Example`."""

    uses: np.ndarray
    weights: np.ndarray
    shares: np.ndarray


class Teacher:
    """Edits the senses of the word that `key` names, or just the one sense that it names."""

    def __init__(
        self, model: Word2Vec, reader: ContextReader, splitter: Tokenizer, key: Any
    ) -> None:
        self._wv, self._settings = model.wv, Settings.of(model)
        self._reader, self._splitter = reader, splitter
        self._word, row = locate(self._wv, key)
        self._spelling = self._wv.index_to_key[self._word]
        self._space = space_of(reader)
        self._encoder = self._space.encoder()
        self._today = senses_of(self._wv, self._word)
        rows = np.array(self._wv.sense_rows(self._word))
        self._is_named = np.ones(len(rows), bool) if row is None else rows == row
        self._named, self._kept = map(self._today.taking, (self._is_named, ~self._is_named))

    def relearn(self, corpus: Text, num_senses: int | None) -> list[Sense]:
        """Senses found afresh. A label that a person gave goes to the likest of them."""
        given = self._named.taking(self._named.given)
        fewest = max(len(given.labels), 1)
        most = max(self._settings.num_senses, fewest, 2)
        if num_senses is not None:
            fewest = most = whole_number("num_senses", num_senses, 1)
        task = Task(self._word, fewest, most, given if len(given.priors) else None)
        sample = self._sample(corpus, _FEWEST_USES_A_SENSE * max(fewest, 2))
        new = self._learner(most).learn(task, sample, self._settings.seed)
        if len(new.priors) == 1 and len(self._kept.priors):  # It has no parts.
            return give(self._wv, self._word, self._today)
        new.labels[[self._is_taken(label) for label in new.labels]] = ""
        return self._replacing(new)

    def teach(self, examples: Lesson, corpus: Text | None) -> list[Sense]:
        """A sense for each label, refined by EM over the uses in any corpus."""
        taught = self._by_label(examples)
        if (count := len(taught)) + len(self._kept.priors) < 2 or not count:
            raise ValueError(
                f"teaching replaces all senses of {self._spelling!r}, so it takes examples of two "
                "or more; to add or correct one, pass keep=True or --keep"
            )
        means = np.array([self._mean(some) for some in taught.values()], np.float32)
        sizes = np.array([len(some.uses) for some in taught.values()], np.float32)
        learner = self._learner(count)
        senses = Senses.new(learner.place(self._word, means), sizes / sizes.sum(), means, taught)
        if corpus is not None and count > 1:
            task = Task(self._word, count, count, senses, _EXAMPLES_WEIGHT)
            sample = self._sample(corpus, 1)
            senses = learner.learn(task, sample, self._settings.seed)
            senses = senses._replace(priors=self._shares(senses, sample.windows))
        return self._replacing(senses)

    def amend(self, examples: Lesson, corpus: Text | None) -> list[Sense]:
        """Each label's uses move to the sense that has that label, or else to a new one."""
        if len(self._kept.priors):
            raise ValueError(f"to keep the other senses, name the whole word {self._spelling!r}")
        if not (taught := self._by_label(examples)):
            raise ValueError("there are no examples; give some, as in {'river': ['a muddy bank']}")
        sample = None if corpus is None else self._sample(corpus, 1)
        today = self._today if len(self._today.priors) else self._only_sense(sample)
        gains = self._moved_shares(today, taught.values())
        staying = today._replace(priors=(today.priors - sum(gains)).clip(1e-3 * today.priors))
        by_label = {label or ONLY: staying.taking([at]) for at, label in enumerate(today.labels)}
        spellings = {as_typed(label): label for label in by_label}
        for (typed, some), gain in zip(taught.items(), gains, strict=True):
            label = typed if typed in by_label else spellings.get(as_typed(typed), typed)
            sense = self._amended(by_label.get(label), label, some)
            by_label[label] = sense._replace(priors=sense.priors + gain.sum())
        senses = Senses.joined(by_label.values())
        priors = self._shares(senses, sample.windows) if sample else senses.priors
        return give(self._wv, self._word, senses._replace(priors=priors / priors.sum()))

    def _amended(self, old: Senses | None, label: str, some: _Taught) -> Senses:
        """One sense with these examples in its mean, but not yet in its prior."""
        total, weight = some.weights[np.newaxis] @ some.uses, some.weights.sum()
        place = partial(self._learner(1).place, self._word)
        if old is None:
            mean = (total / weight).astype(np.float32)
            return Senses.new(place(mean), np.zeros(1), mean, [label])
        kept = old.priors[0] / some.shares.max() if some.shares.any() else _KEPT_EXAMPLES
        mean = ((total + kept * old.means) / (weight + kept)).astype(np.float32)
        # The vector moves as far as the mean does, and so keeps what it was trained on.
        vector = old.vectors + place(mean) - place(old.means)
        return old._replace(vectors=vector, means=mean, given=old.labels != "")

    def _moved_shares(self, today: Senses, taught: Iterable[_Taught]) -> list[np.ndarray]:
        """For each label, the prior that it takes from each of today's senses."""
        count, gains, typed = len(today.priors), [], []
        for some in taught:
            origins = self._likeliest(some.uses, today)
            gains.append(np.bincount(origins, some.shares, count))
            typed.append(np.bincount(origins, some.shares == 0, count))
        # How common a typed example is, nobody knows.
        worth = today.priors / (sum(typed) + _STAYING_EXAMPLES)
        return [gain + number * worth for gain, number in zip(gains, typed, strict=True)]

    def _only_sense(self, sample: Sample | None) -> Senses:
        """A word's one sense, which the table has no row for."""
        stored, rows = self._wv.sense_table.word_contexts, slice(self._word, self._word + 1)
        if sample:
            mean = np.average(self._encoder.uses(sample.windows), 0, sample.weights, keepdims=True)
        elif stored is None or not (mean := stored[rows]).any():
            raise ValueError(
                f"the model has no record of the one sense of {self._spelling!r}; give text to "
                "learn it from, or teach that sense too, without keep"
            )
        return Senses.new(self._wv.vectors[rows], np.ones(1, np.float32), mean.astype("f"))

    def _replacing(self, new: Senses) -> list[Sense]:
        """Let these share the prior of the senses that were named."""
        if len(self._kept.priors):
            new = new._replace(priors=new.priors * self._named.priors.sum())
            new = Senses.joined([self._kept, new])
        return give(self._wv, self._word, new)

    def _is_taken(self, label: str) -> bool:
        return as_typed(label) in map(as_typed, self._kept.labels)

    def _by_label(self, examples: Lesson) -> dict[str, _Taught]:
        """Labels that are typed in two ways are one, as it was first spelt."""
        if isinstance(examples, str | os.PathLike):
            examples = read_lesson(
                examples, self._spelling, self._splitter, self._settings.encoding
            )
        if not isinstance(examples, Mapping):
            raise TypeError("examples must map labels to uses, as in {'river': ['a muddy bank']}")
        spellings: dict[str, str] = {}
        uses: dict[str, list[Example]] = defaultdict(list)
        for label, some in examples.items():
            check_new_label(self._wv, self._word, label)
            if self._is_taken(label):
                raise ValueError(f"another sense has the label {label!r}; teach the whole word")
            own = uses[spellings.setdefault(as_typed(label), label)]
            is_one = isinstance(some, str) or is_spacy_text(some) or not isinstance(some, Iterable)
            for example in [some] if is_one else some:
                if hasattr(example, "sampled_uses"):  # A usage.
                    own += example.sampled_uses(self._wv, self._spelling)
                else:
                    own += uses_in(example, self._spelling, self._splitter)
        return {label: self._taught(label, some) for label, some in uses.items()}

    def _taught(self, label: str, examples: list[Example]) -> _Taught:
        """Those of the examples that have a context."""
        ids = self._reader.encode([example.tokens for example in examples], len(self._wv))
        starts = np.r_[0, np.flatnonzero(ids == END) + 1][:-1]
        windows = cut_windows(ids, starts + np.array([e.position for e in examples], np.int64))
        if not (usable := has_context(windows)).any():
            raise ValueError(
                f"there are no examples of {label!r} with a known word beside {self._spelling!r}; "
                "give a few whole sentences for each sense"
            )
        worth = np.array([(example.weight, example.share) for example in examples], float)
        return _Taught(self._encoder.uses(windows[usable]), *worth[usable].T)

    def _mean(self, some: _Taught) -> np.ndarray:
        total, weight = some.weights @ some.uses, some.weights.sum()
        if len(means := self._today.means):
            posteriors = softmax(self._logits(some.uses, means), axis=1)
            total += _BORROWED_EXAMPLES * posteriors.mean(axis=0) @ means
            weight += _BORROWED_EXAMPLES
        return total / weight

    def _likeliest(self, uses: np.ndarray, senses: Senses) -> np.ndarray:
        return (self._logits(uses, senses.means) + np.log(senses.priors + 1e-30)).argmax(axis=1)

    def _shares(self, senses: Senses, windows: np.ndarray) -> np.ndarray:
        """Each sense's share of the corpus alone; how many examples it was given says little."""
        logits = self._logits(self._encoder.uses(windows), senses.means)
        uses = softmax(logits, axis=1).sum(axis=0) + 1
        return uses / uses.sum()

    def _logits(self, uses: np.ndarray, means: np.ndarray) -> np.ndarray:
        return self._space.constants.sharpness * uses @ unit_rows(means).T

    def _learner(self, most: int) -> Learner:
        return Learner(self._reader.network, self._space, self._settings.granularity, most)

    def _sample(self, corpus: Text, fewest: int) -> Sample:
        """The uses of what was named, drawn as in training."""
        self._reader.network.check_trainable()
        with Spool(len(self._wv)) as spool:
            for ids in corpus:  # As in training, an empty passage leaves no trace.
                spool.append(ids[(ids != END) | (np.roll(ids, 1) != END)])
            spool.finish()
            if spool.failure:
                raise spool.failure
            quotas = np.minimum(spool.counts, MAX_USES) * (np.arange(len(self._wv)) == self._word)
            jobs = Sampler(spool, ProcessTeam(), MAX_USES).draw(quotas)
            sample = next((by_word(uses)[self._word] for uses in jobs), None)
        subject = self._spelling
        if sample and len(self._kept.priors):
            subject = sense_key(subject, self._named.labels[0])
            likeliest = self._likeliest(self._encoder.uses(sample.windows), self._today)
            sample = sample.taking(self._is_named[likeliest])
        found = len(sample.windows) if sample else 0
        if sample is None or found < fewest:
            raise ValueError(
                f"the text has {found} uses of {subject!r} in context, and this takes {fewest} or "
                "more; give more text, or teach the senses from examples alone"
            )
        return sample


def space_of(reader: ContextReader) -> Space:
    if reader.space is None:
        raise ValueError(
            "only senses that were learnt with e_step='passage' can be taught, relearnt or sorted. "
            "MultiPrototypeWord2Vec.from_word2vec(model, corpus), or 'mpsg train CORPUS --from "
            "MODEL', learns those in one pass and keeps the word vectors"
        )
    return reader.space
