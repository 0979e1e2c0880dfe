"""The spaCy component `"mpsg_senses"`, which gives each token its sense in context."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from mpsg_gensim._base.checks import needing_extra

with needing_extra("spacy", __name__, "spaCy"):
    from spacy.language import Language
    from spacy.tokens import Doc, Token
    from spacy.util import minibatch

import mpsg_gensim
from mpsg_gensim._sense import sense_key
from mpsg_gensim.integrations._models import trained_model

__all__ = ["SenseTagger"]

_EXTENSIONS = ("sense", "sense_posterior", "sense_vector")
_MODEL_FILE = "model.npz"
# So few are read without a new thread, and one token's vector keeps few others in memory.
_USES_AT_ONCE = 1000


class SenseTagger:
    """Sets three attributes on each token that the model knows; on the others they are None.

    `token._.sense` is the key of the most probable sense, `token._.sense_posterior` is
    `model.disambiguate` and `token._.sense_vector` is `model.context_vector`. Create it with
    `nlp.add_pipe("mpsg_senses").initialize(model=...)`.

    Attributes:
        model: The `MultiPrototypeWord2Vec`, or None before `initialize`.
        with_labels: Whether keys are such as `bank#river`, and not `bank#1`. Set it with
            `add_pipe`'s `config={"labels": True}`.
    """

    # Not `labels`, which means something else to spaCy. Here for pickles that lack it.
    with_labels = False

    def __init__(self, name: str = "mpsg_senses", *, labels: bool = False) -> None:
        self.name, self.with_labels = name, labels
        self.model: mpsg_gensim.MultiPrototypeWord2Vec | None = None
        _add_extensions()

    def initialize(
        self, get_examples: Any = None, *, nlp: Language | None = None, model: Any = None
    ) -> None:
        """Give the component a `model`, or the path of one. spaCy passes the other arguments."""
        self.model = self._require_model() if model is None else trained_model(model)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate the tokens of `doc`, all of which is their context."""
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate many documents, which is faster than one by one if they are short."""
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def to_disk(self, path: str | Path, *, exclude: Collection[str] = ()) -> None:
        """Write the model into the folder `path`, in the format that holds no pickle."""
        if self.model is not None:
            Path(path).mkdir(parents=True, exist_ok=True)
            self.model.save_portable(Path(path, _MODEL_FILE))

    def from_disk(self, path: str | Path, *, exclude: Collection[str] = ()) -> "SenseTagger":
        """Read what `to_disk` wrote."""
        if Path(path).exists():
            self.model = mpsg_gensim.MultiPrototypeWord2Vec.load_portable(Path(path, _MODEL_FILE))
        return self

    def to_bytes(self, *, exclude: Collection[str] = ()) -> bytes:
        """The model, in the format that holds no pickle."""
        buffer = io.BytesIO()
        if self.model is not None:
            self.model.save_portable(buffer)
        return buffer.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Collection[str] = ()) -> "SenseTagger":
        """Read what `to_bytes` returned."""
        if data:
            self.model = mpsg_gensim.MultiPrototypeWord2Vec.load_portable(io.BytesIO(data))
        return self

    def _annotate(self, docs: list[Doc]) -> None:
        model = self._require_model()
        _add_extensions()  # A worker process may have been sent this object without them.
        spell = cache(partial(_spell, model))
        keys_of = cache(partial(_sense_keys, model, self.with_labels))
        texts = [_known_words(doc, spell) for doc in docs]
        uses = ((words, at) for words, positions in texts for at in positions.values())
        read = partial(model._reader.read, with_vectors=True)
        parts = [read(some) for some in minibatch(uses, _USES_AT_ONCE)]
        answers = chain.from_iterable(zip(*part, strict=True) for part in parts)
        for doc, (_, positions) in zip(docs, texts, strict=True):
            stored: Any = doc.user_data  # `token._` would take longer than the inference.
            for earlier in list(filter(_is_ours, stored)):
                del stored[earlier]
            for start, (word, posterior, vector) in zip(positions, answers, strict=False):
                keys = keys_of(word)
                stored["._.", "sense", start, None] = keys[posterior.argmax() if keys[1:] else 0]
                stored["._.", "sense_posterior", start, None] = posterior
                stored["._.", "sense_vector", start, None] = vector

    def _require_model(self) -> "mpsg_gensim.MultiPrototypeWord2Vec":
        if self.model is None:
            raise ValueError(
                f"the component {self.name!r} has no model; give it one with "
                f"nlp.get_pipe({self.name!r}).initialize(model=...)"
            )
        return self.model


@Language.factory(
    "mpsg_senses",
    default_config={"labels": False},
    assigns=[f"token._.{name}" for name in _EXTENSIONS],
)
def _make_sense_tagger(nlp: Language, name: str, labels: bool) -> SenseTagger:
    return SenseTagger(name, labels=labels)


def _add_extensions() -> None:
    for name in _EXTENSIONS:
        if not Token.has_extension(name):
            Token.set_extension(name, default=None)


def _known_words(doc: Doc, spell: Callable[[str], Any]) -> tuple[list[str], dict[int, int]]:
    """Those of a document; and by its first character, the position of each that is a token."""
    words: list[str] = []
    positions, strings = {}, doc.vocab.strings
    for spelling, start in zip(*doc.to_array(["ORTH", "IDX"]).T.tolist(), strict=True):
        own, is_whole = spell(strings[spelling])
        if is_whole:
            positions[start] = len(words)
        words += own
    return words, positions


def _is_ours(key: Any) -> bool:
    """Whether spaCy keeps one of our attributes under this key of `Doc.user_data`."""
    return isinstance(key, tuple) and len(key) == 4 and key[0] == "._." and key[1] in _EXTENSIONS


def _spell(model: "mpsg_gensim.MultiPrototypeWord2Vec", token: str) -> tuple[list[str], bool]:
    """The model's words in a token, and whether one of them is all of it."""
    vocabulary = model.wv.key_to_index
    text = token if token in vocabulary else token.lower()
    pieces = [text] if text in vocabulary else model.tokenize(text)
    words = [piece for piece in pieces if piece in vocabulary]
    return words, len(pieces) == len(words) == 1


def _sense_keys(model: "mpsg_gensim.MultiPrototypeWord2Vec", labels: bool, word: int) -> list[str]:
    wv = model.wv
    senses = wv.labels_of(word) if labels else range(len(wv.sense_rows(word)) or 1)
    return [sense_key(wv.index_to_key[word], sense) for sense in senses]
