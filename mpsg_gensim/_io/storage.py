"""gensim's `save` and `load`, made all-or-nothing and checked."""

import copy
import logging
import os
import weakref
from collections.abc import Callable, Collection, Iterable
from typing import IO, Any, ClassVar, TypeVar

import numpy as np
from gensim.utils import PICKLE_PROTOCOL, SaveLoad

from mpsg_gensim._base.revision import snapshot
from mpsg_gensim._io import pickles, portable
from mpsg_gensim._io.atomic import local_path, named_format
from mpsg_gensim._io.kinds import Kind, Source, source_name
from mpsg_gensim._io.outputs import check_not_text

logger = logging.getLogger(__name__)

_Self = TypeVar("_Self", bound="Storable")

_INCONSISTENT = (AttributeError, IndexError, TypeError, ValueError)  # If attributes disagree.
_ALIVE: "weakref.WeakSet[Storable]" = weakref.WeakSet()  # Without snapshots and drafts.


class WrongKindError(ValueError, AttributeError):
    """A file holds another class. It is an `AttributeError` too, because gensim raises one."""


class PortableRandomState(np.random.RandomState):
    """Unpickles as a plain `RandomState` on any NumPy; NumPy 2's own pickle fails on 1.26."""

    @classmethod
    def like(cls, original: np.random.RandomState) -> np.random.RandomState:
        """An independent copy. One with another generator than the usual keeps its class."""
        state = original.get_state(legacy=False)
        if state["bit_generator"] != "MT19937":
            return copy.deepcopy(original)
        (twin := cls()).set_state(state)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return np.random.RandomState, (), self.get_state(legacy=False)


class Storable(SaveLoad):
    """Safe `save` and `load`; list it before the gensim class among the bases.

    `_adopt` converts a loaded object of another class, or raises `TypeError`. `_prepare_save` is
    called on a shallow copy, so it only assigns. `_check_loaded` raises `ValueError` if attributes
    disagree, without reading mapped vectors; those that are `Storable` have been checked already.
    """

    _not_saved: ClassVar[tuple[str, ...]]  # Derived from other attributes, and None after `load`.
    _adopt: ClassVar[Callable[..., Any]]
    _from_portable: ClassVar[Callable[..., Any]]
    _prepare_save: ClassVar[Callable[..., None]]
    _check_loaded: ClassVar[Callable[..., None]]

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        _ALIVE.add(self)
        super().__init__(*arguments, **keywords)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _ALIVE.add(self)
        self.__dict__.update(state)

    def _owners(self) -> list[Any]:
        """The models whose `wv` this is."""
        return [owner for owner in list(_ALIVE) if vars(owner).get("wv") is self]

    def save(
        self,
        fname_or_handle: Source,
        separately: Iterable[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save the object. If anything goes wrong, an earlier save to that path stays whole.

        Args:
            fname_or_handle: A path, a smart_open URI or a binary file. An ending such as `.gz`
                compresses. Only an uncompressed local path ever gets side files. A name in `.npz`
                means `save_portable`.
            separately: The array attributes to store in side files, whatever their size.
            sep_limit: Without `separately`, arrays of this many elements or more get side files.
            ignore: Attributes to leave out; they are None after `load`.
            pickle_protocol: As for `pickle.dump`.

        Raises:
            ValueError: The path holds text, such as the corpus, which would be lost; or the
                attributes disagree, so that `load` would refuse the file.
        """
        if named_format(name := source_name(fname_or_handle)) == "portable":
            if separately or ignore:
                raise ValueError(
                    f"{name} would be portable, which is one file with everything in it; for "
                    "`separately` or `ignore`, end the name in .model"
                )
            self.save_portable(fname_or_handle)
            return
        check_not_text(fname_or_handle)
        self.add_lifecycle_event(
            "saving",
            fname_or_handle=str(fname_or_handle),
            separately=str(separately),
            sep_limit=sep_limit,
            ignore=ignore,
        )
        try:
            _check_parts(shell := _shallow_copy(snapshot(self), ignore))
        except _INCONSISTENT as error:
            raise ValueError(
                f"Nothing was saved, since it would not load: {error}. After "
                "prepare_vocab(update=True), call prepare_weights(update=True) first; otherwise "
                "undo what was changed by hand."
            ) from error
        pickles.write(shell, fname_or_handle, separately, sep_limit, pickle_protocol)

    @classmethod
    def load(
        cls: type[_Self], fname: Source, mmap: str | None = None, *, rethrow: bool = False
    ) -> _Self:
        """Load what `save` wrote, or a stock gensim file, which gives one sense a word.

        These files are pickles, and loading one can run any code: trust its source first. A file
        from `save_portable` is recognised too, and read into memory. One whose name ends in
        `.npz` is never unpickled.

        Args:
            fname: A path, a smart_open URI or a binary file.
            mmap: `"r"` maps the side files read-only instead of reading them; `"c"` maps them
                copy-on-write and `"r+"` writes changes through to the file. The checksums of
                mapped arrays are not compared.
            rethrow: Accepted as in gensim; errors are always raised.

        Raises:
            ValueError: The file is damaged, too new, or holds something else.
        """
        if mmap not in (None, False, "r", "r+", "c"):
            raise ValueError(f"mmap must be None, 'r', 'r+' or 'c', not {mmap!r}")
        return accept(cls, read_saved(fname, mmap or None, cls), fname)

    @classmethod
    def load_portable(cls: type[_Self], path_or_file: Source) -> _Self:
        """Load what `save_portable` wrote. Unlike `load`, it never runs code from the file.

        Vectors can also be loaded from the file of a model. The errors are those of `load`.
        """
        return accept(cls, read_saved(path_or_file, None, cls, unpickles=False), path_or_file)

    def _load_specials(self, fname: str, mmap: str | None, *args: object) -> None:
        if pickles.MANIFEST in vars(self):  # gensim's own `load` has read the pickle, and no more.
            self.__dict__ = vars(read_saved(fname, mmap, type(self)))
        else:
            super()._load_specials(fname, mmap, *args)


def read_saved(
    source: Source, mmap: str | None, portable_as: type[Storable], unpickles: bool = True
) -> SaveLoad:
    """The object in a pickle, of whatever class, or in a portable file. It is not yet checked."""
    name = pickles.name_of(source)
    while True:
        version = _identity(source)
        try:
            with pickles.opened(source, mmap) as (kind, file):
                if kind is Kind.PICKLE and unpickles and named_format(name) != "portable":
                    return pickles.read(file, name, mmap)
                if kind is not Kind.ZIP:
                    raise ValueError(f"Cannot load {name}: {_objection(kind, file, name)}")
                if mmap:
                    logger.warning("%s is read into memory: portable files cannot be mapped", name)
                return portable.read(file, name, portable_as._from_portable)
        except FileNotFoundError:
            # Unless a save has replaced the model meanwhile, and removed its side files.
            if _identity(source) == version:
                raise


def _objection(kind: Kind, file: IO[bytes], name: str) -> str:
    if kind is Kind.PICKLE and named_format(name) == "portable":
        return (
            "it is named as a portable file, but is a pickle, which can run any code. If you trust "
            "it, rename it with .model in place of .npz, rename its side files (those that begin "
            "with its name) likewise, and open it with load"
        )
    is_empty = len(file.read(4)) < 4  # Too little for any kind to show.
    return "it is truncated or empty; restore it from a copy" if is_empty else kind.advice


def _identity(source: Source) -> tuple[int, int] | None:
    """What changes when a save replaces a file on disk."""
    if isinstance(source, str | os.PathLike) and (path := local_path(source)) and path.exists():
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return None


def accept(cls: type[_Self], loaded: SaveLoad, source: Source) -> _Self:
    """Convert and check what was read from `source`."""
    name = pickles.name_of(source)
    try:
        accepted = loaded if isinstance(loaded, cls) else cls._adopt(loaded)
    except TypeError as error:
        raise WrongKindError(f"Cannot load {name}: {error}") from error
    try:
        _check_parts(accepted)
    except _INCONSISTENT as error:
        raise ValueError(
            f"{name} is inconsistent: {error}. Restore it from a copy, or save it again."
        ) from error
    accepted.add_lifecycle_event("loaded", fname=name)
    return accepted


def _check_parts(whole: SaveLoad) -> None:
    for _, part in reversed(list(pickles.parts(whole))):
        if isinstance(part, Storable):
            part._check_loaded()


def _shallow_copy(original: SaveLoad, ignore: Collection[str]) -> SaveLoad:
    """A copy to take arrays out of, so that the live object is never stripped."""
    left_out = {*ignore, *getattr(original, "_not_saved", ())}
    shell = object.__new__(type(original))
    shell.__dict__.update(vars(original))
    if isinstance(shell, Storable):
        shell._prepare_save()
    pickles.drop_bookkeeping(shell)
    for name, value in vars(shell).items():
        if name in left_out:
            value = None
        elif isinstance(value, SaveLoad):
            value = _shallow_copy(value, ignore)
        elif isinstance(value, np.memmap):
            value = np.asarray(value)
        elif isinstance(value, np.random.RandomState):
            value = PortableRandomState.like(value)
        vars(shell)[name] = value
    return shell
