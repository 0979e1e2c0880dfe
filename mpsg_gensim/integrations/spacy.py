"""The spaCy component `"mpsg_senses"`, which gives each token its sense in context."""

import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

try:
    from spacy.language import Language
    from spacy.tokens import Doc, Token
except ImportError as error:
    raise ImportError(
        "mpsg_gensim.integrations.spacy needs spaCy. "
        'In your clone of mpsg_gensim, run: pip install ".[spacy]"'
    ) from error

import mpsg_gensim
from mpsg_gensim._sense import sense_key
from mpsg_gensim.integrations._models import trained_model

if TYPE_CHECKING:
    from mpsg_gensim.model import MultiPrototypeWord2Vec

__all__ = ["SenseTagger"]

_EXTENSIONS = ("sense", "sense_posterior", "sense_vector")
_MODEL_FILE = "model.npz"


class SenseTagger:
    """Sets three attributes on each token that the model knows; on the others they are None.

    `token._.sense` is the key of the most probable sense, `token._.sense_posterior` is
    `model.disambiguate` and `token._.sense_vector` is `model.context_vector`. Create it with
    `nlp.add_pipe("mpsg_senses").initialize(model=...)`.

    Attributes:
        model: The `MultiPrototypeWord2Vec`, or None before `initialize`.
    """

    def __init__(self, name: str = "mpsg_senses") -> None:
        self.name = name
        self.model: MultiPrototypeWord2Vec | None = None
        _add_extensions()

    def initialize(
        self, get_examples: Any = None, *, nlp: Language | None = None, model: Any = None
    ) -> None:
        """Give the component its model.

        Args:
            get_examples: Unused; spaCy passes it.
            nlp: Unused; spaCy passes it.
            model: A `MultiPrototypeWord2Vec` or the path of one. None keeps the present model.
        """
        self.model = self._require_model() if model is None else trained_model(model)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate the tokens of `doc`, all of which is their context."""
        from mpsg_gensim._corpus.windows import context_of

        model = self._require_model()
        _add_extensions()  # A worker process may have been sent this object without them.
        known = list(_known_words(doc, model))
        words = [word for word, _ in known]
        for key in [key for key in doc.user_data if _is_ours(key)]:
            del doc.user_data[key]
        for position, (word, token) in enumerate(known):
            if token is not None:
                context = context_of(words, position, model.window)
                posterior = model.disambiguate(*context)
                attributes = token._
                attributes.sense = sense_key(word, int(posterior.argmax()))
                attributes.sense_posterior = posterior
                attributes.sense_vector = model.context_vector(*context)
        return doc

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

    def _require_model(self) -> "MultiPrototypeWord2Vec":
        if self.model is None:
            raise ValueError(
                f"the component {self.name!r} has no model; give it one with "
                f"nlp.get_pipe({self.name!r}).initialize(model=...)"
            )
        return self.model


@Language.factory("mpsg_senses", assigns=[f"token._.{name}" for name in _EXTENSIONS])
def _make_sense_tagger(nlp: Language, name: str) -> SenseTagger:
    return SenseTagger(name)


def _add_extensions() -> None:
    for name in _EXTENSIONS:
        if not Token.has_extension(name):
            Token.set_extension(name, default=None)


def _is_ours(key: Any) -> bool:
    """Whether spaCy keeps one of our attributes under this key of `Doc.user_data`."""
    return isinstance(key, tuple) and len(key) == 4 and key[0] == "._." and key[1] in _EXTENSIONS


def _known_words(doc: Doc, model: "MultiPrototypeWord2Vec") -> Iterator[tuple[str, Token | None]]:
    """The model's words in `doc`, each with its token; with None if it is only part of one."""
    vocabulary = model.wv.key_to_index
    for token in doc:
        text = token.text if token.text in vocabulary else token.lower_
        pieces = [text] if text in vocabulary else model.tokenize(text)
        for piece in pieces:
            if piece in vocabulary:
                yield piece, token if len(pieces) == 1 else None
