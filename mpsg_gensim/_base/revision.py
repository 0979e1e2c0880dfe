"""Changing a model or its vectors all at once, while other threads query them.

A change is made to a draft, which shares every value with the original. So it must assign new
values, and not alter those that it finds. Then the draft's attributes replace the original's in
one step. A query works on a snapshot, which keeps the attributes that it started with.

Nothing waits for anything. Changes must come from one thread at a time, or the last one wins.
"""

from collections.abc import Callable
from functools import wraps
from itertools import repeat
from typing import Any, Generic, TypeVar, cast

_T = TypeVar("_T")
_Method = TypeVar("_Method", bound=Callable[..., Any])

_ORIGINAL = "_draft_of"  # The attribute that marks a draft.


class Revision(Generic[_T]):
    """`with Revision(model) as draft`: the model changes only if the block ends without error.

    It takes a model, whose `wv` is drafted too and stays the same object, or vectors alone. It may
    be entered again, and then brings the same draft up to date. A revision of a draft is simply a
    part of the one that is under way.
    """

    def __init__(self, original: _T) -> None:
        self._original = original
        self._drafts: list[Any] = []
        if _ORIGINAL not in vars(original):
            self._drafts = [object.__new__(type(part)) for part in _parts(original)]

    def __enter__(self) -> _T:
        if not self._drafts:
            return self._original
        for draft, part in zip(self._drafts, _parts(self._original), strict=True):
            draft.__dict__ = vars(part) | {_ORIGINAL: part}
        owner, *vectors = self._drafts
        if vectors:
            vars(owner)["wv"] = vectors[0]
        return cast(_T, owner)

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        if error is not None or not self._drafts:
            return
        states = [vars(draft).copy() for draft in self._drafts]
        originals = [state.pop(_ORIGINAL) for state in states]
        if len(states) > 1 and states[0]["wv"] is self._drafts[1]:
            states[0]["wv"] = originals[1]
        # One call into C, so neither another thread nor Ctrl-C gets between the assignments. They
        # could while an old array is being freed, which therefore comes after.
        outgoing = [vars(original) for original in originals]
        list(map(object.__setattr__, originals, repeat("__dict__"), states))
        del outgoing


def all_or_nothing(method: _Method) -> _Method:
    """Make a method work in a `Revision` of its object."""

    @wraps(method)
    def revise(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        with Revision(self) as draft:
            return method(draft, *arguments, **keywords)

    return cast(_Method, revise)


def share_grown(draft: Any, name: str) -> None:
    """Free the original's array, once the draft has a longer one that starts with the same rows."""
    original = vars(draft).get(_ORIGINAL, draft)
    old, grown = getattr(original, name), getattr(draft, name)
    if len(grown) > len(old) and (grown.dtype, grown.shape[1:]) == (old.dtype, old.shape[1:]):
        setattr(original, name, grown[: len(old)])


def snapshot(original: _T) -> _T:
    """A model or vectors that no later `Revision` affects. It is for reading only.

    What a snapshot of vectors caches, such as `norms`, serves the original too.
    """
    view: Any = object.__new__(type(original))
    view.__dict__ = state = original.__dict__
    if "wv" in state:
        view.__dict__ = state | {"wv": snapshot(state["wv"])}
        if original.__dict__ is not state:  # A revision came between the two.
            return snapshot(original)
    return cast(_T, view)


def from_snapshot(method: _Method) -> _Method:
    """Make a method work on a `snapshot` of its object."""

    @wraps(method)
    def query(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return method(snapshot(self), *arguments, **keywords)

    return cast(_Method, query)


def on_scratch_copy(method: _Method) -> _Method:
    """Make a method of vectors work on a draft that is thrown away."""

    @wraps(method)
    def query(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        scratch = snapshot(self)
        scratch.__dict__ = vars(scratch).copy()
        return method(scratch, *arguments, **keywords)

    return cast(_Method, query)


def wrapping(decorator: Callable[[Any], Any], *names: str) -> Callable[[type[_T]], type[_T]]:
    """Decorate these methods of a class, the inherited ones too."""

    def decorate(cls: type[_T]) -> type[_T]:
        for name in names:
            setattr(cls, name, decorator(getattr(cls, name)))
        return cls

    return decorate


def _parts(owner: Any) -> list[Any]:
    return [owner, owner.wv] if "wv" in vars(owner) else [owner]
