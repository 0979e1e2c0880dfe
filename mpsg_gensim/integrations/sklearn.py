"""A scikit-learn transformer from documents to sense-aware vectors."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from gensim.utils import grouper

from mpsg_gensim._base.checks import needing_extra

with needing_extra("sklearn", __name__, "scikit-learn"):
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.sentences import passage_of
from mpsg_gensim._corpus.token_checks import judge_start, refuse_raw_prose, start_of
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim.integrations._models import trained_model
from mpsg_gensim.model import MultiPrototypeWord2Vec

__all__ = ["SenseVectorizer"]

_Documents = Iterable[str | Iterable[Any]]
_Tokenised = list[list[Any]]
_VectorsOf = Callable[[MultiPrototypeWord2Vec, _Tokenised], Iterator[np.ndarray]]

_USES_AT_ONCE = 50_000
_NAMED_SETTINGS = ("vector_size", "window", "min_count", "epochs", "num_senses", "granularity")
# One worker makes `fit` repeatable, and leaves the other cores to a search's `n_jobs`.
_OWN_DEFAULTS: dict[str, Any] = {"tokenizer": "prose", "workers": 1}


@dataclass(repr=False, eq=False)
class SenseVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns each document into the mean of unit vectors, one for each of its known words.

    A document is a string, a spaCy `Doc` or a list of tokens. One without a known word becomes
    zeros.

    Args:
        model: A trained `MultiPrototypeWord2Vec` or the path of one, which `fit` leaves as it is
            and clones share. Without it, `fit` trains a model on the documents, with the settings
            from `vector_size` to `granularity`; None stands for the model's default.
        num_senses: 1 gives a plain word2vec baseline.
        settings: Any other arguments of the model. Here `tokenizer` is `"prose"` and `workers`
            is 1 unless they are given.
        features: Which vectors. `"words+context"` puts the mean of the word vectors beside that
            of their `context_vectors`, and so is twice as wide. `"senses"` are those of the
            likeliest senses, and `"words"` the plain word vectors.

    Attributes:
        model_: The model in use, after `fit`.
    """

    model: MultiPrototypeWord2Vec | str | os.PathLike[str] | None = None
    _: KW_ONLY
    vector_size: int | None = None
    window: int | None = None
    min_count: int | None = None
    epochs: int | None = None
    num_senses: int | None = None
    granularity: float | None = None
    settings: Mapping[str, Any] | None = None
    features: str = "words+context"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"features": "senses"} | state)  # What a pickle without any had.

    def fit(self, X: _Documents, y: Any = None) -> "SenseVectorizer":
        """Train a model on the documents `X`, unless one was given. `y` is ignored."""
        self._parts()
        named = {name: getattr(self, name) for name in _NAMED_SETTINGS}
        settings = {**(self.settings or {}), **{k: v for k, v in named.items() if v is not None}}
        if self.model is None:
            settings = _OWN_DEFAULTS | settings
            passages = _passages(X, Tokenizer(settings["tokenizer"]))
            self.model_ = MultiPrototypeWord2Vec([p.tokens for p in passages], **settings)
        elif settings:
            raise ValueError(
                f"{', '.join(settings)} cannot be set for a trained model; "
                "leave out model to train one on the documents"
            )
        else:
            self.model_ = trained_model(self.model)
        return self

    def transform(self, X: _Documents) -> np.ndarray:
        """A float32 row for each of the documents `X`."""
        check_is_fitted(self)
        model = self.model_
        passages = _passages(X, model._splitter)
        if model.tokenizer == "whitespace":
            refuse_raw_prose(start_of(passages), model.wv.key_to_index)
        documents, size = [passage.tokens for passage in passages], model.wv.vector_size
        rows = np.zeros((len(documents), self._n_features_out), np.float32)
        for number, vectors_of in enumerate(self._parts()):
            columns = rows[:, number * size : (number + 1) * size]
            for row, vectors in zip(columns, vectors_of(model, documents), strict=True):
                if len(vectors):
                    row[:] = unit_rows(vectors).mean(axis=0)
        return rows

    def fit_transform(self, X: _Documents, y: Any = None) -> np.ndarray:
        """`fit` and `transform`, reading `X` once, so that it may be a generator."""
        documents = X if hasattr(X, "iloc") else _listed(X)  # pandas output takes a Series's index.
        return self.fit(documents).transform(documents)

    @property
    def _n_features_out(self) -> int:
        return len(self._parts()) * self.model_.wv.vector_size

    def _parts(self) -> tuple[_VectorsOf, ...]:
        if self.features not in tuple(_FEATURES):
            raise ValueError(f"features must be one of {tuple(_FEATURES)}, not {self.features!r}")
        return _FEATURES[self.features]

    def __sklearn_clone__(self) -> "SenseVectorizer":
        # The default would copy a trained model, which is never changed, for each fit of a search.
        without_model = copy(self).set_params(model=None)
        return BaseEstimator.__sklearn_clone__(without_model).set_params(model=self.model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _listed(documents: _Documents) -> list[Any]:
    if isinstance(documents, str | bytes):
        raise TypeError("expected many documents, got one string; pass a list that holds it")
    # Iterating over a data frame gives its column names, and over a column vector 1-token lists.
    shape = getattr(documents, "shape", ())
    if hasattr(documents, "columns") or shape[1:] == (1,):
        raise TypeError(
            "expected one column of documents, got a table; select it as frame['text'], "
            "or in a ColumnTransformer as 'text' and not ['text']"
        )
    return list(documents)


def _passages(documents: _Documents, tokenizer: Tokenizer) -> list[Passage]:
    for number, document in enumerate(documents := _listed(documents)):
        if isinstance(document, bytes) or not isinstance(document, Iterable):
            raise TypeError(
                f"document {number} is a {type(document).__name__}, not a string or a list of "
                "tokens; decode bytes, and replace missing values with ''"
            )
    return [passage_of(document, tokenizer) for document in documents]


def _word_vectors(model: MultiPrototypeWord2Vec, documents: _Tokenised) -> Iterator[np.ndarray]:
    wv = model.wv
    for tokens in documents:
        yield wv.vectors[[wv.key_to_index[token] for token in tokens if token in wv.key_to_index]]


def _sense_vectors(model: MultiPrototypeWord2Vec, documents: _Tokenised) -> Iterator[np.ndarray]:
    """Those of the senses that `tag` chooses, in no particular order."""
    wv = model.wv
    for tokens, tagged in zip(documents, model.tag(documents), strict=True):
        words, rows = [], []
        for token, tag in zip(tokens, tagged, strict=True):
            if (word := wv.key_to_index.get(token)) is None:
                continue
            if tag == token:
                words.append(word)
            else:  # Not by key: a real word may be spelt like it.
                rows.append(wv.sense_offsets[word] + int(tag.rpartition("#")[2]))
        yield np.concatenate((wv.vectors[words], wv.sense_vectors[rows]))


def _context_vectors(model: MultiPrototypeWord2Vec, documents: _Tokenised) -> Iterator[np.ndarray]:
    known = model.wv.key_to_index
    judge_start(documents, known)
    uses = ((tokens, at) for tokens in documents for at, t in enumerate(tokens) if t in known)
    vectors = chain.from_iterable(map(model.context_vectors, grouper(uses, _USES_AT_ONCE)))
    for tokens in documents:
        yield np.array(list(islice(vectors, sum(token in known for token in tokens))))


_FEATURES: dict[str, tuple[_VectorsOf, ...]] = {
    "senses": (_sense_vectors,),
    "words": (_word_vectors,),
    "words+context": (_word_vectors, _context_vectors),
}
