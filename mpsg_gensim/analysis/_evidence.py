"""Each sense's count, context words and examples, for one word or for thousands."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.tokens import END
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._uses import Drawn, Scan, Shelf, Use, UseSampler

_REACH = 12  # Tokens on each side.
# Senses share one budget of sampled uses, within these limits for each.
_SAMPLED_USES, _FEWEST_SAMPLED, _MOST_SAMPLED = 100_000, 50, 2000
_CANDIDATES_PER_EXAMPLE = 4
_MOST_OVERLAP = 0.2  # A use repeats another if they share more of their pairs of adjacent words.
_FEWEST_REPEATS = 4  # Of a formula.


class Evidence(NamedTuple):
    """How one sense is used. Lists are best first."""

    count: int  # type: ignore[assignment]
    context_words: list[str]
    examples: list[Use]
    is_formula: bool  # Whether half of its uses are much the same sentence.


def gather(scan: Scan, topn: int, examples: int) -> dict[Any, list[Evidence]]:
    """Run a scan for whole words. Counts are exact, and the rest is from a sample."""
    wv, senses = scan.wv, max(len(scan.senses), 1)
    size = max(min(_SAMPLED_USES // senses, _MOST_SAMPLED), _FEWEST_SAMPLED, 2 * examples)
    frequencies = word_counts(wv) / max(word_counts(wv).sum(), 1)

    def evidence(word: Any) -> Iterator[Evidence]:
        samples = [_without_copies(sampler.of(number)) for number in scan.numbers(word)]
        weighed = _weigh_contexts([sample.around for sample in samples], frequencies)
        for index, (telling, richness) in enumerate(weighed):
            merits = samples[index].probabilities * (1 + richness)
            best, repeats = _distinct(samples[index], merits, _CANDIDATES_PER_EXAMPLE * examples)
            yield Evidence(
                int(scan.counts[scan.numbers(word)[index]]),
                [str(wv.index_to_key[at]) for at in telling[:topn]],
                shelf.order(best[: 2 * examples], partial(_in_own_sentences, examples)),
                is_formula=repeats >= max(len(richness) / 2, _FEWEST_REPEATS),
            )

    with Shelf() as shelf:
        sampler = UseSampler(shelf, size, _REACH)
        for found in scan:
            sampler.offer(found, found.senses)
        return {word: list(evidence(word)) for word in scan.named}


def _in_own_sentences(count: int, uses: list[Use]) -> list[Use]:
    return list({use.text: use for use in uses}.values())[:count]


def _without_copies(sample: Drawn) -> Drawn:
    """So that repeated boilerplate counts once."""
    rows = {context.tobytes(): row for row, context in enumerate(sample.around)}
    return sample.taking(np.fromiter(rows.values(), int))


def _weigh_contexts(
    by_sense: list[np.ndarray], frequencies: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each sense, the words that point to it, best first, and how rich each use is in them.

    A word in a share p of the sense's contexts weighs p log(p / 2q), where q is its share in the
    other senses' contexts or in any text, whichever is higher. The 2 keeps out words such as
    "of", which are frequent enough to gain weight from a slight excess.
    """
    contexts = np.concatenate(by_sense)  # (uses, tokens)
    owners = np.arange(len(by_sense)).repeat([len(own) for own in by_sense])
    ids = np.sort(np.where(contexts == contexts[:, [_REACH]], END, contexts))
    is_first = (ids >= 0) & (np.diff(ids, prepend=END) > 0)  # A word counts once in a context.
    rows, (words, columns) = is_first.nonzero()[0], np.unique(ids[is_first], return_inverse=True)
    in_all = np.bincount(columns)
    for sense, own in enumerate(by_sense):
        counts = np.bincount(columns[owners[rows] == sense], minlength=len(words))
        shares = (counts - 0.5).clip(0.5) / max(len(own), 1)
        length = np.count_nonzero(own != END) / max(len(own), 1)
        expected = (-np.expm1(-length * frequencies[words])).clip(1e-9)
        if len(by_sense) > 1:
            expected = expected.clip((in_all - counts + 0.5) / (len(contexts) - len(own) + 1))
        weights = ((counts > 1) * shares * np.log(shares / (2 * expected))).clip(0)
        best = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        richness = np.bincount(rows, np.sqrt(weights)[columns], len(contexts))
        yield words[best], richness[owners == sense]


def _distinct(sample: Drawn, merits: np.ndarray, wanted: int) -> tuple[np.ndarray, int]:
    """The tickets of the best that do not repeat each other, and the most that one stands for."""
    contexts = sample.around
    pairs = (contexts[:, :-1].astype(np.int64) << 32) + contexts[:, 1:]  # Of adjacent tokens.
    is_pair = (contexts[:, :-1] != END) & (contexts[:, 1:] != END)
    sizes = is_pair.sum(axis=1)
    left, rows, most = np.argsort(-merits, kind="stable"), list[int](), 0
    while len(left) and len(rows) < wanted:
        rows.append(best := left[0])
        shared = (pairs[left, :, np.newaxis] == pairs[best, is_pair[best]]).any(axis=2).sum(axis=1)
        is_new = (shared <= _MOST_OVERLAP * sizes[left].clip(max=sizes[best])) & (left != best)
        left, most = left[is_new], max(most, int(np.count_nonzero(~is_new)))
    return sample.tickets[rows], most
