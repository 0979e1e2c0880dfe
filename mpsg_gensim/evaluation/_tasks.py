"""How a model is scored on each kind of dataset."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.utils import grouper
from sklearn import metrics

from mpsg_gensim._base.revision import snapshot
from mpsg_gensim._corpus.records import as_typed
from mpsg_gensim.evaluation._dataset import Dataset, read_dataset
from mpsg_gensim.evaluation._models import Subject
from mpsg_gensim.evaluation._readers import Pair, Use
from mpsg_gensim.evaluation._report import Report, Score, bootstrap

_METHODS = ("context", "max", "weighted")
_WORDS_TO_RESAMPLE = 5  # fewer words than this cannot give an interval, so their uses do
_SLOW_RESAMPLES = 200  # for scikit-learn's statistics
_LONGEST_SENTENCE = 10_000  # gensim's score() ignores what comes after
_SENTENCES_AT_ONCE = 200
_MOST_BLOCKS = 2000

Labelled = tuple[np.ndarray, np.ndarray]  # one word's gold labels and predicted senses


def evaluate(
    model: Word2Vec | KeyedVectors, data: Dataset | str | os.PathLike[str], *, seed: int = 0
) -> Report:
    """Score a model on a dataset.

    Args:
        model: A `MultiPrototypeWord2Vec`. A stock `Word2Vec`, or any `KeyedVectors` by itself,
            is scored as having one sense a word.
        data: A path, or what `read_dataset` returned; use that for its options.
        seed: Seeds the bootstrap. It moves the intervals a little, and never the values.

    Raises:
        ValueError: The data is malformed, or none of it is in the model's vocabulary.
    """
    subject = Subject(snapshot(model) if isinstance(model, Word2Vec | KeyedVectors) else model)
    dataset = data if isinstance(data, Dataset) else read_dataset(data)
    task = {"scws": _rated_similarity, "wic": _same_meaning, "text": _log_likelihood}
    report = task.get(dataset.kind, _sense_induction)(subject, dataset, seed)
    notes = []
    if not subject.has_senses and dataset.kind != "text":
        notes.append("These are plain word vectors, scored as one sense a word.")
    if dataset.train and dataset.train == dataset.items:
        notes.append("Accuracy is fitted on the data that it is scored on, so it is too high.")
    return replace(report, notes=(*notes, *report.notes))


def _rated_similarity(model: Subject, dataset: Dataset, seed: int) -> Report:
    ratings, similarities = _similarities(model, pairs := list(dataset.items))
    _require_coverage(len(ratings), dataset)
    scores = {f"spearman_{name}": _spearman(ratings, x, seed) for name, x in similarities.items()}
    return Report("scws", str(dataset.path), scores, len(ratings), len(pairs), "pairs")


def _spearman(ratings: np.ndarray, similarities: np.ndarray, seed: int) -> Score:
    def ranks(places: np.ndarray) -> np.ndarray:  # By counting, so that no resample is sorted.
        ties = np.bincount(places)
        return (ties.cumsum() - ties / 2)[places]

    columns = [np.unique(column, return_inverse=True)[1] for column in (ratings, similarities)]
    return bootstrap(lambda a, b: np.corrcoef(ranks(a), ranks(b))[0, 1], columns, seed=seed)


def _same_meaning(model: Subject, dataset: Dataset, seed: int) -> Report:
    same, similarities = _similarities(model, pairs := list(dataset.items))
    _require_coverage(len(same), dataset)
    train_same, train_similarities = _similarities(model, dataset.train)
    if len(set(train_same)) < 2:
        raise ValueError(
            f"{dataset.path}: WiC's threshold is chosen on training pairs, and there are none of "
            "both labels in the vocabulary. Put train.data.txt and train.gold.txt in the same "
            "folder, or name them with the train option"
        )
    scores = {}
    for method in _METHODS:
        answers = similarities[method] >= _threshold(train_same == 1, train_similarities[method])
        scores[f"accuracy_{method}"] = bootstrap(_accuracy, (same, answers), seed=seed)
    return Report("wic", str(dataset.path), scores, len(same), len(pairs), "pairs")


def _threshold(same: np.ndarray, similarities: np.ndarray) -> float:
    """Return the `t` for which `similarities >= t` predicts `same` most often."""
    false_rate, true_rate, values = metrics.roc_curve(same, similarities, drop_intermediate=False)
    best = np.argmax(true_rate * same.sum() - false_rate * (~same).sum())
    # Halfway to the next value seen, so that new pairs have the widest margin on both sides.
    return np.append(values, -np.inf)[best : best + 2].mean()


def _similarities(model: Subject, pairs: Iterable[Pair]) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the gold values of the pairs in the vocabulary, and each method's similarities."""
    methods, rows = (*_METHODS, "no_context"), []
    for pair in pairs:
        if (first := model.place(pair.first)) and (second := model.place(pair.second)):
            rows.append([pair.gold, *(model.similarity(first, second, way) for way in methods)])
    gold, *columns = np.array(rows, float).reshape(-1, 1 + len(methods)).T
    # A vector's cosine with itself is 1 give or take rounding error, which must not break ties.
    return gold, dict(zip(methods, np.round(columns, 5), strict=True))


def _sense_induction(model: Subject, dataset: Dataset, seed: int) -> Report:
    words, train = _predict_senses(model, uses := list(dataset.items), dataset.train)
    _require_coverage(len(words), dataset)
    notes = []
    # With one gold sense, ARI is 1 for a model without senses and 0 for any other.
    if unambiguous := sorted(word for word, (gold, _) in words.items() if len(set(gold)) < 2):
        notes.append(f"Left out, as they have one gold sense: {', '.join(unambiguous)}.")
        words = {word: words[word] for word in words if word not in unambiguous}
    if not words:
        raise ValueError(f"{dataset.path}: no word in the vocabulary has two gold senses or more")

    tasks: dict[str, Any] = {
        "ari": (metrics.adjusted_rand_score, words),
        "v_measure": (metrics.v_measure_score, words),
    }
    if trained := [word for word in words if word in train]:
        mapped = {w: (words[w][0], _map_senses(words[w][1], *train[w])) for w in trained}
        majority = {w: (words[w][0], _map_senses(words[w][1], train[w][0], ())) for w in trained}
        tasks |= {"accuracy": (_accuracy, mapped), "majority_accuracy": (_accuracy, majority)}
    if dataset.train and len(trained) < len(words):
        notes.append(f"Accuracy covers the {len(trained)} word(s) that the training data has.")

    by_word: dict[str, dict[str, float]] = {
        word: {"uses": len(gold), "gold_senses": len(set(gold)), "senses": len(set(senses))}
        for word, (gold, senses) in words.items()
    }
    scores = {}
    for name, (agreement, groups) in tasks.items():
        for word, group in groups.items():
            by_word[word][name] = float(agreement(*group))
        if len(groups) >= _WORDS_TO_RESAMPLE:
            of_words = np.array([by_word[word][name] for word in groups])
            scores[name] = bootstrap(np.mean, [of_words], seed=seed)
        else:
            scores[name] = bootstrap(agreement, *groups.values(), seed=seed, times=_SLOW_RESAMPLES)
    notes.append(f"Scores are means over {len(words)} word(s).")
    covered = sum(len(gold) for gold, _ in words.values())
    return Report(
        dataset.kind, str(dataset.path), scores, covered, len(uses), "uses", by_word, tuple(notes)
    )


def _predict_senses(model: Subject, *sets: Iterable[Use]) -> Iterator[dict[str, Labelled]]:
    """For each set, by word. "Apple" and "apple" are joined if they are one word to the model."""
    first_spellings: dict[tuple[str | None, str], str] = {}
    for uses in sets:
        labels, senses = defaultdict(list), defaultdict(list)
        for use in uses:
            word = first_spellings.setdefault((model.word(use.word), as_typed(use.word)), use.word)
            if placed := model.place(use):
                labels[word].append(use.label)
                senses[word].append(model.sense(placed))
        yield {word: (np.array(labels[word]), np.array(senses[word])) for word in labels}


def _map_senses(
    senses: np.ndarray, train_labels: np.ndarray, train_senses: Iterable[int]
) -> np.ndarray:
    """Give each sense its commonest training label, and unseen senses the commonest of all."""
    ranked = Counter(zip(train_senses, train_labels, strict=False)).most_common()
    label_of = dict(pair for pair, _ in reversed(ranked))
    [(commonest, _)] = Counter(train_labels).most_common(1)
    return np.array([label_of.get(sense, commonest) for sense in senses])


def _accuracy(gold: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(gold == predicted))


def _log_likelihood(subject: Subject, dataset: Dataset, seed: int) -> Report:
    model, stock = subject.model, not subject.has_senses
    if not getattr(model, "hs", False) or (stock and not model.sg):
        raise ValueError(
            f"{dataset.path} was read as plain text, and its log-likelihood needs a whole "
            "skip-gram model trained with hierarchical softmax (sg=1, hs=1). "
            "If it is another kind of dataset, give its kind"
        )
    vocabulary = model.wv.key_to_index
    counts: Counter[str] = Counter()

    def known_words() -> Iterator[list[str]]:
        for line in dataset.items:
            tokens = subject.tokens(line)
            known = [token for token in tokens if token in vocabulary]
            counts.update(total=len(tokens), known=len(known))
            for start in range(0, len(known) - 1, _LONGEST_SENTENCE):
                yield known[start : start + _LONGEST_SENTENCE]

    totals: list[float] = []
    pairs: list[int] = []
    for batch in grouper(known_words(), _SENTENCES_AT_ONCE):
        totals.extend(model.score(batch))
        reaches = np.minimum(model.window, (lengths := np.array(list(map(len, batch)))) - 1)
        pairs.extend((reaches * (2 * lengths - reaches - 1)).tolist())
    _require_coverage(len(pairs), dataset)

    # Neighbouring lines are alike, so a long text is resampled in blocks; that is quicker too.
    starts = np.arange(0, len(pairs), -(-len(pairs) // _MOST_BLOCKS))
    blocks = np.add.reduceat(np.array([totals, pairs], dtype=float), starts, axis=1)
    scores = {"log_likelihood": bootstrap(lambda a, b: a.sum() / b.sum(), [*blocks], seed=seed)}
    notes = [f"In nats per (word, context word) pair, over {sum(pairs):,} pairs."]
    if stock:
        notes.append("gensim's score() skips nodes with extreme scores, so this is too high.")
    known, total = counts["known"], counts["total"]
    return Report("text", str(dataset.path), scores, known, total, "tokens", notes=tuple(notes))


def _require_coverage(covered: int, dataset: Dataset) -> None:
    if not covered:
        raise ValueError(
            f"nothing in {dataset.path} can be scored, as its words are not in the model's "
            "vocabulary. Train on more text, in the same language, or with a lower min_count"
        )
