"""Each sense's count, neighbours, context words and examples, from one pass over a corpus."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._results.results import Results
from mpsg_gensim._sense import sense_key
from mpsg_gensim._uses.use import Use, with_examples
from mpsg_gensim.analysis._evidence import gather
from mpsg_gensim.analysis._inputs import Model, as_it_is_now
from mpsg_gensim.keyedvectors import MultiKeyedVectors, selected_senses, vectors_of
from mpsg_gensim.model import scan_of

_FAMILIAR_WORDS = 30_000


@dataclass(frozen=True)
class SenseDescription:
    """What a person needs to tell which meaning a sense is. Lists are best first.

    Attributes:
        key: The sense key, such as `bank#1`.
        prior: Its share of the word's uses in the training text.
        neighbors: The nearest senses of other words, as `(key, cosine)`. A word with one sense
            goes by its plain spelling.
        count: Its uses in the corpus; None without a corpus.
        context_words: The words around it that best set it apart.
        examples: Its most typical uses.
        label: The sense's label, such as `river`.
    """

    key: str
    prior: float
    neighbors: list[tuple[str, float]]
    count: int | None = None
    context_words: list[str] = field(default_factory=list)
    examples: list[Use] = field(default_factory=list)
    label: str = ""

    def __str__(self) -> str:
        uses = "" if self.count is None else f"  uses {self.count:,}"
        lines = [f"{self.key}  prior {self.prior:.2f}{uses}  label {self.label}"]
        if self.neighbors:
            lines.append(f"  neighbors: {', '.join(key for key, _ in self.neighbors)}")
        if self.context_words:
            lines.append(f"  contexts:  {', '.join(self.context_words)}")
        return with_examples(lines, self.examples)

    def _repr_html_(self) -> str:
        return _Senses([self], SenseDescription)._repr_html_()


class _Senses(Results[SenseDescription]):
    def _table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        columns = "sense", "label", "prior", "neighbors", "uses", "context words", "examples"
        shown = 4 if all(sense.count is None for sense in self) else len(columns)
        rows = (
            (s.key, s.label, s.prior, [*dict(s.neighbors)], s.count, s.context_words, s.examples)
            for s in self
        )
        return columns[:shown], (row[:shown] for row in rows)


class Descriptions(dict[Any, Results[SenseDescription]]):
    """A dict from words to their senses, which prints, shows and saves as `Results` do."""

    inputs: Sequence[str] = ()

    def save(self, path: StrPath) -> None:
        """Write all senses to one file."""
        self._senses().save(path)

    def __str__(self) -> str:
        return str(self._senses())

    def _repr_html_(self) -> str:
        return self._senses()._repr_html_()

    def _senses(self) -> _Senses:
        return _Senses(chain.from_iterable(self.values()), SenseDescription, self.inputs)


def describe_senses(
    model: Model,
    words: Any,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    topn: int = 8,
    examples: int = 3,
    restrict_vocab: int | None = _FAMILIAR_WORDS,
    encoding: str | None = None,
) -> Descriptions:
    """Describe each word's senses, in the order of `wv.senses`. `print` the result or any part.

    The corpus is read once, and memory does not grow with it: context words and examples come
    from a fixed random sample of each sense's uses. Without a corpus there are neighbours only.

    Args:
        model: A model; without a corpus, its `wv` is enough.
        words: A word or many. A sense, such as `bank#river`, stands for itself alone.
        topn: How many neighbours and context words to give for each sense.
        examples: How many examples to give for each sense.
        restrict_vocab: Take neighbours from this many frequent words; None for all.
    """
    wv = vectors_of(model := as_it_is_now(model))
    topn, examples = whole_number("topn", topn, 0), whole_number("examples", examples, 0)
    chosen, described, evidence = selected_senses(wv, words), Descriptions(), None
    if sentences is not None or corpus_file is not None:
        scan = scan_of(model, list(chosen), sentences, corpus_file, encoding)
        described.inputs, evidence = scan.inputs, gather(scan, topn, examples)
    senses = list(chain.from_iterable(chosen.values()))
    found = wv.most_similar_senses_batch(senses, topn, restrict_vocab)
    described |= {word: _Senses((), SenseDescription, described.inputs) for word in chosen}
    for sense, nearest in zip(senses, found, strict=True):
        neighbors = [(readable_key(wv, key), cosine) for key, cosine in nearest]
        count, near, uses, _ = evidence[sense.word][sense.index] if evidence else (None, [], [], 0)
        record = SenseDescription(sense.key, sense.prior, neighbors, count, near, uses, sense.label)
        described[sense.word].append(record)
    return described


def sense_frequencies(
    model: Model,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    words: Any = None,
    encoding: str | None = None,
) -> dict[Any, list[int]]:
    """For each word, how many uses have each of `wv.senses` as their most probable sense.

    By default, `words` are all with several senses that occur. Given a sense, such as `bank#river`,
    its word's other senses count 0.
    """
    scan = scan_of(model, words, sentences, corpus_file, encoding)
    deque(scan, maxlen=0)
    occurring = (scan.wv.index_to_key[at] for at in scan.owners[scan.counts > 0])
    counted = occurring if words is None else scan.named
    return {word: scan.counts[scan.numbers(word)].tolist() for word in counted}


def readable_key(wv: MultiKeyedVectors, key: str, labels: bool = False) -> str:
    """A sense key, or just the word if it has one sense, as `tag` writes it."""
    word, _, number = key.rpartition("#")
    if (index := wv.key_to_index.get(word)) is None:
        return key
    if not wv.sense_rows(index):
        return word
    return sense_key(word, wv.labels_of(index)[int(number)]) if labels else key
