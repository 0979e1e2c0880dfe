"""The arguments that the analysis functions share: a model, words and a text."""

from collections.abc import Iterable
from typing import Any, TypeVar

from mpsg_gensim._base.revision import snapshot
from mpsg_gensim._sense import sense_key, split_sense_key
from mpsg_gensim._uses import Scan
from mpsg_gensim.keyedvectors import MultiKeyedVectors, Sense, selected_senses, vectors_of
from mpsg_gensim.model import MultiPrototypeWord2Vec, scan_of

Model = MultiPrototypeWord2Vec | MultiKeyedVectors
_Model = TypeVar("_Model", bound=Model)


def as_it_is_now(model: _Model) -> _Model:
    """What a long query reads, so that an edit on another thread does not reach it."""
    vectors_of(model)
    return snapshot(model)


def scan_whole_words(model: Model, words: Any, *text: Any) -> tuple[list[Sense], Scan]:
    """The senses that `words` names, and a scan that also seeks the others of their words."""
    named = selected_senses(vectors_of(model := as_it_is_now(model)), words)
    return [sense for some in named.values() for sense in some], scan_of(model, list(named), *text)


def phrases_of(model: Any, words: Any) -> list[list[Any]]:
    """For each item, the keys of its words or senses as the model spells them."""
    wv = vectors_of(model)

    def keys(typed: Any) -> list[Any]:
        if typed in wv or not (isinstance(typed, str) and hasattr(model, "tokenize")):
            return [typed]
        if "#" in typed and len(parts := typed.split()) > 1:
            return [key for part in parts for key in keys(part)]
        text, sense = split_sense_key(typed) or (typed, None)
        *tokens, last = model.tokenize(text) or [text]
        return [*tokens, last if sense is None else sense_key(last, sense)]

    items = [words] if isinstance(words, str) or not isinstance(words, Iterable) else words
    if not (phrases := list(map(keys, items))):
        raise ValueError("there is nothing to look for; name a word")
    return phrases


def not_in_text(phrases: list[list[Any]]) -> ValueError:
    wanted = " or ".join(repr(" ".join(map(str, keys))) for keys in phrases) or "a word"
    return ValueError(f"the text has no use of {wanted}; try another form or sense, or more text")
