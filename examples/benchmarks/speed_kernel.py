"""For speed.py: the arithmetic of the matrix products over all the time in the kernel."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

from gensim.models.word2vec import LineSentence

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._corpus.sentences import encode_sentences
from mpsg_gensim._kernel import loops
from mpsg_gensim._senses.network import Network
from mpsg_gensim._training.run import trainer_factory

TIMED_LINES = 4000  # About 300,000 tokens.
PEAK_ROUNDS = 10_000_000


class Rate(NamedTuple):
    """The operations a second of the kernel, and of the same instructions with nothing to fetch."""

    kernel: float
    peak: float

    @property
    def share(self) -> float:
        return self.kernel / self.peak


def rates(text: str, settings: dict[str, Any], sets: list[str], repeats: int) -> dict[str, Rate]:
    """The median rates on one core, for each of these instruction sets."""
    # The whole text's vocabulary, since its size decides how many rows are found in the cache.
    model = MultiPrototypeWord2Vec(**{"num_senses": 1} | settings | {"workers": 1})
    model.build_vocab(corpus_file=text)
    sentences = list(islice(LineSentence(text), TIMED_LINES))
    model.train(sentences, total_examples=len(sentences), epochs=1)
    ids, network = encode_sentences(sentences, model.wv.key_to_index), Network.of(model)
    step = settings.get("e_step", network.architecture)

    def turns() -> Iterator[tuple[float, float]]:
        for seed in range(1, repeats + 1):
            trainer = trainer_factory(network, Settings.of(model), step)()
            started = perf_counter()
            trainer.train(ids, 0.01, seed)
            trained = perf_counter()
            peak = loops.burn(PEAK_ROUNDS) / (perf_counter() - trained)
            yield trainer.step.operations / (trained - started), peak

    found, usual = {}, loops.instruction_set()
    for name in sets:
        loops.use_instruction_set(name)
        found[name] = Rate(*map(median, zip(*turns(), strict=True)))
    loops.use_instruction_set(usual)
    return found
