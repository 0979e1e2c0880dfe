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
        self._original: Any = original
        self._draft: Any = object.__new__(type(original))
        wv = vars(original).get("wv")
        self._wv_draft = None if wv is None else object.__new__(type(wv))

    def __enter__(self) -> _T:
        if hasattr(original := self._original, _ORIGINAL):
            return original
        self._draft.__dict__ = vars(original) | {_ORIGINAL: original}
        if self._wv_draft is not None:
            self._wv_draft.__dict__ = vars(original.wv) | {_ORIGINAL: original.wv}
            self._draft.wv = self._wv_draft
        return self._draft

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        if error is not None or hasattr(self._original, _ORIGINAL):
            return
        state = vars(self._draft).copy()
        owners, states = [state.pop(_ORIGINAL)], [state]
        if hasattr(state.get("wv"), _ORIGINAL):  # Unless the model got other vectors.
            states.append(vars(state["wv"]).copy())
            state["wv"] = states[-1].pop(_ORIGINAL)
            owners.append(state["wv"])
        # One call into C, which no thread or Ctrl-C can enter. Freeing an array would let them in,
        # so the old attributes are kept until it is over.
        _outgoing = list(map(vars, owners))
        list(map(object.__setattr__, owners, repeat("__dict__"), states))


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
    view = object.__new__(type(original))
    view.__dict__ = state = original.__dict__
    if "wv" in state:
        view.__dict__ = state | {"wv": snapshot(state["wv"])}
        if original.__dict__ is not state:  # A revision came between the two.
            return snapshot(original)
    return view


def from_snapshot(method: _Method) -> _Method:
    """Make a method work on a `snapshot` of its object."""

    @wraps(method)
    def query(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return method(snapshot(self), *arguments, **keywords)

    return cast(_Method, query)
