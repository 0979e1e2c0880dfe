"""A person's corrections to one word. They are worked out here, and applied by the model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.corpus import Corpus
from mpsg_gensim._kernel.passages import cut_windows
from mpsg_gensim._kernel.view import View
from mpsg_gensim._sense import Sense, sense_key
from mpsg_gensim._senses.earlier import USUAL_LENGTH
from mpsg_gensim._senses.learner import Learner, Senses, Task
from mpsg_gensim._senses.marks import Tokenize, uses_in
from mpsg_gensim._senses.reader import ContextReader
from mpsg_gensim._senses.recipe import MAX_USES
from mpsg_gensim._senses.sampling import Sample, Sampler, by_word
from mpsg_gensim._senses.spool import Spool
from mpsg_gensim._senses.team import Team
from mpsg_gensim._vectors.keys import locate
from mpsg_gensim._vectors.labels import check_label, encoded, with_labels
from mpsg_gensim._vectors.table import SenseTable
from mpsg_gensim.keyedvectors import MultiKeyedVectors

# A few examples are a noisy mean. The senses that they fall in today stand for many uses, and
# count as this many more examples.
_BORROWED_EXAMPLES = 4
# How much the examples count against the whole sample of a corpus that refines them.
_EXAMPLES_WEIGHT = 1.0
_FEWEST_USES_A_SENSE = 8


class Edit(NamedTuple):
    """The senses that a word is to have, and their labels; an empty one is chosen for it."""

    word: int
    senses: Senses
    labels: list[str]

    def applied_to(self, wv: MultiKeyedVectors) -> SenseTable:
        """A copy of the table of `wv`, in which training will keep these senses."""
        wv.fill_labels()
        table, (vectors, priors, means, _) = wv.sense_table, self.senses
        lengths = np.linalg.norm(means, axis=1)
        own = SenseTable.converted([0, len(priors)], vectors, priors, unit_rows(means))
        own = own._replace(lengths=lengths, labels=encoded(self.labels)).most_probable_first()
        return with_labels(table.edited(self.word, own), wv)


def rename(wv: MultiKeyedVectors, sense: Any, label: str) -> tuple[int, SenseTable]:
    """The word of a sense, and the table in which that sense has another label."""
    word, index = _one_of_several(wv, sense)
    _check_new_label(wv, word, label)
    labels = wv.labels_of(word)
    if label in labels and labels.index(label) != index:
        owner = sense_key(wv.index_to_key[word], labels.index(label))
        raise ValueError(f"the label {label!r} is in use by {owner}; rename that, or merge the two")
    labels[index] = label
    table = wv.sense_table
    own = table.for_words(np.array([word]))._replace(labels=encoded(labels))
    return word, table.edited(word, own)


def merge(wv: MultiKeyedVectors, keys: Sequence[Any]) -> Edit:
    """The word's senses once these are one, with the label of the first."""
    places = list(dict.fromkeys(_one_of_several(wv, key) for key in keys))
    if len(places) < 2:
        raise ValueError("merging takes two or more different senses, such as 'bank#0', 'bank#2'")
    if len(words := dict.fromkeys(word for word, _ in places)) > 1:
        spellings = " and ".join(repr(wv.index_to_key[word]) for word in words)
        raise ValueError(f"only senses of one word can be merged, and these are of {spellings}")
    (word, first), merged = places[0], [index for _, index in places]
    vectors, priors, means, rows = _senses_of(wv, word)
    weights = priors[merged] + np.float32(1e-20)
    for column in (vectors, means):
        column[first] = (weights / weights.sum()) @ column[merged]
    priors[first] = weights.sum()
    kept = [index for index in range(len(rows)) if index not in merged[1:]]
    senses = Senses(vectors[kept], priors[kept], means[kept], rows[kept])
    return Edit(word, senses, [wv.labels_of(word)[index] for index in kept])


class Teacher:
    """The edits that read uses of a word, which takes the default method's space."""

    def __init__(self, reader: ContextReader, settings: Settings, word: Any) -> None:
        self._reader, self._settings, self._wv = reader, settings, reader.network.wv
        self._word = locate(self._wv, word).word
        self._spelling = self._wv.index_to_key[self._word]
        if reader.space is None:
            raise ValueError(
                "only senses that were learnt with e_step='passage' can be taught or relearnt. "
                "MultiPrototypeWord2Vec.from_word2vec(model, corpus), or 'mpsg train CORPUS --from "
                "MODEL', learns those in one pass and keeps the word vectors"
            )
        self._view: View = reader.space.view(self._wv, self._wv.sense_table.word_classes)
        self._today = _senses_of(self._wv, self._word)

    def relearn(self, corpus: Corpus, num_senses: int | None) -> Edit:
        """Senses found afresh. Each takes the label of the old one that is most like it."""
        fewest, most = 1, max(self._settings.num_senses, 2)
        if num_senses is not None:
            fewest = most = whole_number("num_senses", num_senses, 1)
        old = self._today if len(self._today.priors) else None
        sample = self._sample(corpus, _FEWEST_USES_A_SENSE * most)
        senses = self._learner(most).learn(
            Task(self._word, fewest, most, old), sample, self._settings.seed
        )
        labels = dict(zip(self._today.sources, self._wv.labels_of(self._word), strict=False))
        return Edit(self._word, senses, [labels.get(row, "") for row in senses.sources])

    def teach(self, examples: Mapping[str, Any], tokenize: Tokenize, corpus: Corpus | None) -> Edit:
        """A sense for each label, refined by EM over the word's uses in any corpus."""
        if not isinstance(examples, Mapping):
            raise TypeError("examples must map labels to uses, as in {'river': ['a muddy bank']}")
        if (count := len(examples)) < 2:
            raise ValueError(
                f"teaching replaces all senses of {self._spelling!r}, so it takes examples of two "
                "or more; to leave the word one sense, merge those that it has"
            )
        for label in examples:
            _check_new_label(self._wv, self._word, label)
        uses = [self._uses(label, some, tokenize) for label, some in examples.items()]
        means, sizes = np.array(list(map(self._mean, uses))), np.array(list(map(len, uses)), "f")
        learner = self._learner(count)
        vectors = learner.place(self._word, means)
        senses = Senses(vectors, sizes / sizes.sum(), means, np.arange(count))
        if corpus is not None:
            task = Task(self._word, count, count, senses, _EXAMPLES_WEIGHT)
            sample = self._sample(corpus, 1)
            senses = learner.learn(task, sample, self._settings.seed)
            senses = senses._replace(priors=self._shares(senses, sample.windows))
        return Edit(self._word, senses, list(examples))

    def _uses(self, label: str, examples: Iterable[Any], tokenize: Tokenize) -> np.ndarray:
        """A row for each of the examples' uses that has a context."""
        rows = []
        for example in [examples] if isinstance(examples, str) else examples:
            for tokens, position in uses_in(example, self._spelling, tokenize):
                ids = self._reader.encode([tokens], len(self._wv))
                if np.count_nonzero(ids >= 0) > 1:
                    rows.append(self._view.uses(cut_windows(ids, np.array([position], np.int64))))
        if not rows:
            raise ValueError(
                f"there are no examples of {label!r} with a known word beside {self._spelling!r}; "
                "give a few whole sentences for each sense"
            )
        return np.concatenate(rows)

    def _mean(self, uses: np.ndarray) -> np.ndarray:
        total, weight = uses.sum(axis=0), len(uses)
        if len(means := self._today.means):
            total += _BORROWED_EXAMPLES * self._posteriors(uses, means).mean(axis=0) @ means
            weight += _BORROWED_EXAMPLES
        return total / weight

    def _shares(self, senses: Senses, windows: np.ndarray) -> np.ndarray:
        """Each sense's share of the corpus alone; how many examples it was given says little."""
        uses = self._posteriors(self._view.uses(windows), senses.means).sum(axis=0) + 1
        return uses / uses.sum()

    def _posteriors(self, uses: np.ndarray, means: np.ndarray) -> np.ndarray:
        return softmax(self._reader.constants.sharpness * uses @ unit_rows(means).T, axis=1)

    def _learner(self, most: int) -> Learner:
        network, sharpness = self._reader.network, self._reader.constants.sharpness
        return Learner(network, self._view, sharpness, self._settings.granularity, most)

    def _sample(self, corpus: Corpus, fewest: int) -> Sample:
        """The word's uses, drawn as in training."""
        self._reader.network.check_trainable()
        with Spool(len(self._wv)) as spool:
            for batch in corpus.batches(self._wv.key_to_index, self._settings.batch_words):
                if self._word in (ids := batch.encode()):
                    spool.append(ids)
            spool.finish()
            if spool.failure:
                raise spool.failure
            quotas = np.minimum(spool.counts, MAX_USES) * (np.arange(len(self._wv)) == self._word)
            jobs = Sampler(spool, Team(), MAX_USES).draw(quotas)
            sample = next((some for uses in jobs for _, some in by_word(uses)), None)
        found = len(sample.windows) if sample else 0
        if sample is None or found < fewest:
            raise ValueError(
                f"the text has {found} uses of {self._spelling!r} in "
                f"context, and this takes {fewest} or more; give more text, or teach the senses "
                "from examples alone"
            )
        return sample


def _senses_of(wv: MultiKeyedVectors, word: int) -> Senses:
    """A copy of the word's rows; it has none if it has one sense."""
    table, rows = wv.sense_table, np.array(wv.sense_rows(word), np.int64)
    lengths = USUAL_LENGTH if table.lengths is None else table.lengths[rows, np.newaxis]
    return Senses(table.vectors[rows], table.priors[rows], table.contexts[rows] * lengths, rows)


def _one_of_several(wv: MultiKeyedVectors, key: Any) -> tuple[int, int]:
    """The word and index of a sense. A `Sense` goes by its label, as an edit may have moved it."""
    word, row = locate(wv, key.labelled_key if isinstance(key, Sense) else key)
    rows, spelling = wv.sense_rows(word), wv.index_to_key[word]
    if not rows:
        raise ValueError(f"{spelling!r} has just one sense; teach or relearn it to give it more")
    if row is None:
        raise ValueError(f"{key!r} is a word; name one of its senses, such as '{spelling}#1'")
    return word, rows.index(row)


def _check_new_label(wv: MultiKeyedVectors, word: int, label: str) -> None:
    check_label(label)
    if (key := sense_key(wv.index_to_key[word], label)) in wv.key_to_index:
        raise ValueError(f"the key {key!r} is in use as a word; choose another label")
