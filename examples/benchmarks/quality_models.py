"""The models of the quality benchmark: how each is trained, and a cache that trains it once."""

from __future__ import annotations

import bz2
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from baseline_glove import glove
from baselines import ContextClustering, shifted_pmi_svd
from gensim.models import KeyedVectors, Word2Vec

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec

CORPUS_PARTS = {"wiki-20M": (1,), "wiki-74M": (1, 2, 3, 4)}

VECTOR_SIZE, MIN_COUNT, EPOCHS = 100, 10, 3

# The slow baselines train on the first lines alone: about 5 million and 1 million tokens.
GLOVE_LINES, NETWORK_LINES = 66_678, 13_336

# The paper removes "about 100 stop words like how, for, and we" and does not list them.
_STOP_WORD_TEXT = """
    a about after all also an and any are as at be because been before being between both but by
    can could did do does during each for from had has have he her here him his how i if in into
    is it its me more most my no nor not of on only or other our out over she should so some such
    than that the their them then there these they this those through to under until up us very
    was we were what when where which while who whom why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())


@dataclass(frozen=True)
class Workshop:
    """Makes the texts and models of one corpus, and keeps them in the `cache` folder."""

    data: Path
    cache: Path
    corpus: str
    workers: int
    glove: Path | None = None

    def text(self) -> str:
        """Return the path of the corpus as one plain text file."""
        path = self.cache / "text" / f"{self.corpus}.txt"
        if not path.exists():
            with replacing(path) as draft, draft.open("wb") as out:
                for part in CORPUS_PARTS[self.corpus]:
                    with bz2.open(self.data / "wikipedia" / f"wiki-{part}.txt.bz2") as lines:
                        out.writelines(lines)
        return str(path)

    def paper_text(self) -> str:
        """Return the path of the corpus without stop words and numbers, as the paper had it."""
        path = self.cache / "text" / f"{self.corpus}-paper.txt"
        if not path.exists():
            with (
                open(self.text(), encoding="utf-8") as lines,
                replacing(path) as draft,
                draft.open("w", encoding="utf-8") as out,
            ):
                for line in lines:
                    print(*(w for w in line.split() if not _paper_drops(w)), file=out)
        return str(path)

    def start_of_text(self, count: int) -> str:
        """Return the path of the corpus's first `count` lines."""
        path = self.cache / "text" / f"{self.corpus}-{count}-lines.txt"
        if not path.exists():
            with open(self.text(), "rb") as lines, replacing(path) as draft:
                draft.write_bytes(b"".join(islice(lines, count)))
        return str(path)

    def model_path(self, name: str, seed: int) -> Path:
        """Return where a trained model is kept."""
        return self.cache / "models" / self.corpus / f"{name}-seed{seed}.pickle"

    def model(self, name: str, seed: int) -> Any:
        """Return the model that `RECIPES[name]` trains, from the cache if it is there."""
        path = self.model_path(name, seed)
        if path.exists():
            return pickle.loads(path.read_bytes())
        recipe = RECIPES[name]
        base = recipe.base and self.model(recipe.base, seed)
        job = Job(recipe.text(self), seed, self.workers, base, self.glove)
        started = _cpu_seconds()
        model = recipe.train(job)
        seconds = _cpu_seconds() - started
        seconds += self.training_seconds(recipe.base, seed) if recipe.base else 0
        with replacing(path) as draft:
            draft.write_bytes(pickle.dumps(model))
            path.with_suffix(".seconds").write_text(f"{seconds:.1f}")
        return model

    def training_seconds(self, name: str, seed: int) -> float:
        """Return the processor time that a cached model took, over all threads and programs."""
        path = self.model_path(name, seed).with_suffix(".seconds")
        return float(path.read_text() if path.exists() else "nan")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that becomes `path` once whole, so that a killed run leaves no half file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _paper_drops(word: str) -> bool:
    return word in STOP_WORDS or word.isdigit()


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


@dataclass(frozen=True)
class Job:
    """What a recipe trains with."""

    text: str
    seed: int
    workers: int
    base: Any
    glove: Path | None


@dataclass(frozen=True)
class Recipe:
    """How a model is trained, on which text, and over which other model if any."""

    train: Callable[[Job], Any]
    text: Callable[[Workshop], str] = Workshop.text
    base: str | None = None


def _word2vec(cls: type[Word2Vec], **settings: Any) -> Callable[[Job], Word2Vec]:
    settings = {"vector_size": VECTOR_SIZE, "min_count": MIN_COUNT, "epochs": EPOCHS} | settings
    return lambda job: cls(corpus_file=job.text, workers=job.workers, seed=job.seed, **settings)


def _ours(**settings: Any) -> Callable[[Job], Word2Vec]:
    return _word2vec(MultiPrototypeWord2Vec, **settings)


def _paper(**changes: Any) -> Recipe:
    return Recipe(_ours(**PAPER_SETTINGS | changes), Workshop.paper_text)


def _pmi_svd(job: Job) -> KeyedVectors:
    return shifted_pmi_svd(job.text, VECTOR_SIZE, MIN_COUNT, job.seed)


def _clustering(job: Job) -> ContextClustering:
    def retrain(text: str) -> KeyedVectors:
        return _word2vec(Word2Vec, **_SKIP_GRAM, min_count=1)(replace(job, text=text)).wv

    return ContextClustering(job.base.wv, job.text, retrain, 7000, job.seed)


def _without_senses(job: Job) -> Any:
    """The same word vectors, which still read their context."""
    return MultiPrototypeWord2Vec.from_word2vec(job.base, corpus_file=job.text, multi_sense_words=0)


def _glove(job: Job) -> KeyedVectors:
    return glove(job.glove, job.text, VECTOR_SIZE, MIN_COUNT, job.workers, job.seed)


def _bengio(job: Job) -> KeyedVectors:
    from baseline_networks import Bengio, train_network

    return train_network(Bengio, job.text, min_count=MIN_COUNT, **_network_settings(job))


def _huang(job: Job) -> ContextClustering:
    from baseline_networks import Huang, train_network

    train = partial(train_network, Huang, **_network_settings(job))
    wv = train(job.text, min_count=MIN_COUNT)
    return ContextClustering(wv, job.text, partial(train, min_count=1, start=wv), 2000, job.seed)


def _network_settings(job: Job) -> dict[str, int]:
    return {"vector_size": 50, "epochs": 1, "workers": job.workers, "seed": job.seed}


def _first_lines(count: int) -> Callable[[Workshop], str]:
    return lambda shop: shop.start_of_text(count)


_SKIP_GRAM = {"sg": 1, "hs": 1, "negative": 0}
_AS_IN_PAPER = {"vector_size": 50, "shrink_windows": False, "sample": 0, "epochs": 1}

RECIPES = {
    "gensim-hs": Recipe(_word2vec(Word2Vec, **_SKIP_GRAM)),
    "gensim-negative": Recipe(_word2vec(Word2Vec, sg=1, hs=0, negative=5)),
    "gensim-cbow": Recipe(_word2vec(Word2Vec, sg=0, hs=0, negative=5)),
    "pmi-svd": Recipe(_pmi_svd),
    "clustering": Recipe(_clustering, base="gensim-hs"),
    "glove": Recipe(_glove, _first_lines(GLOVE_LINES)),
    "bengio": Recipe(_bengio, _first_lines(NETWORK_LINES)),
    "huang": Recipe(_huang, _first_lines(NETWORK_LINES)),
    "gensim-1M": Recipe(
        _word2vec(Word2Vec, **_SKIP_GRAM, vector_size=50, epochs=1), _first_lines(NETWORK_LINES)
    ),
    "paper": _paper(),
    "paper-small": _paper(vector_size=48, sample=1e-4, num_senses=5, epochs=2),
    "ours-hs": Recipe(_ours()),
    "ours-one-sense": Recipe(_without_senses, base="ours-hs"),
    "ours-negative": Recipe(_ours(negative=5)),
    "table3-gensim": Recipe(_word2vec(Word2Vec, **_SKIP_GRAM, **_AS_IN_PAPER), Workshop.paper_text),
    "table3-paper": _paper(epochs=1),
}
