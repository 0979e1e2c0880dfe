"""The models of the quality benchmark: how each is trained, and a cache that trains it once."""

from __future__ import annotations

import bz2
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from baselines import ContextClustering, shifted_pmi_svd
from gensim.models import KeyedVectors, Word2Vec

import mpsg_gensim

CORPUS_PARTS = {"wiki-20M": (1,), "wiki-74M": (1, 2, 3, 4)}

VECTOR_SIZE, MIN_COUNT, EPOCHS = 100, 10, 3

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

    def model_path(self, name: str, seed: int) -> Path:
        """Return where a trained model is kept."""
        return self.cache / "models" / self.corpus / f"{name}-seed{seed}.pickle"

    def model(self, name: str, seed: int) -> Any:
        """Return the model that `RECIPES[name]` trains, from the cache if it is there."""
        path = self.model_path(name, seed)
        if path.exists():
            return pickle.loads(path.read_bytes())
        model = RECIPES[name](self, seed)
        with replacing(path) as draft:
            draft.write_bytes(pickle.dumps(model))
        return model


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


Recipe = Callable[[Workshop, int], Any]


def _gensim(**settings: Any) -> Recipe:
    return lambda shop, seed: Word2Vec(
        corpus_file=shop.text(),
        vector_size=VECTOR_SIZE,
        min_count=MIN_COUNT,
        epochs=EPOCHS,
        workers=shop.workers,
        seed=seed,
        **settings,
    )


def _gensim_as_in_paper(shop: Workshop, seed: int) -> Word2Vec:
    return Word2Vec(
        corpus_file=shop.paper_text(),
        vector_size=50,
        window=5,
        shrink_windows=False,
        sample=0,
        sg=1,
        hs=1,
        negative=0,
        min_count=MIN_COUNT,
        epochs=1,
        workers=shop.workers,
        seed=seed,
    )


def _pmi_svd(shop: Workshop, seed: int) -> KeyedVectors:
    return shifted_pmi_svd(shop.text(), VECTOR_SIZE, MIN_COUNT, seed)


def _clustering(shop: Workshop, seed: int) -> ContextClustering:
    return ContextClustering(shop.model("gensim-hs", seed), shop.text(), shop.workers, seed)


def _ours(**settings: Any) -> Recipe:
    return lambda shop, seed: mpsg_gensim.MultiPrototypeWord2Vec(
        corpus_file=shop.text(),
        vector_size=VECTOR_SIZE,
        min_count=MIN_COUNT,
        epochs=EPOCHS,
        workers=shop.workers,
        seed=seed,
        **settings,
    )


def _paper(epochs: int) -> Recipe:
    return lambda shop, seed: mpsg_gensim.MultiPrototypeWord2Vec(
        corpus_file=shop.paper_text(),
        min_count=MIN_COUNT,
        epochs=epochs,
        workers=shop.workers,
        seed=seed,
        **mpsg_gensim.PAPER_SETTINGS,
    )


RECIPES: dict[str, Recipe] = {
    "gensim-hs": _gensim(sg=1, hs=1, negative=0),
    "gensim-negative": _gensim(sg=1, hs=0, negative=5),
    "gensim-cbow": _gensim(sg=0, hs=0, negative=5),
    "pmi-svd": _pmi_svd,
    "clustering": _clustering,
    "paper": _paper(epochs=EPOCHS),
    "ours-hs": _ours(),
    "ours-negative": _ours(negative=5),
    "table3-gensim": _gensim_as_in_paper,
    "table3-paper": _paper(epochs=1),
}
