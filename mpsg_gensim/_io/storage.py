"""gensim's `save` and `load`, made all-or-nothing.

A saved object is a pickle, as in gensim, with its large arrays taken out and listed in a
manifest. They follow the pickle in the same file, where they can be mapped, or from `sep_limit`
elements up go to side files. Side files are named after the save that wrote them, and the main
file is replaced last, so the earlier model stays whole until the new one is.
"""

import logging
import os
import pickle
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import IO, Any, ClassVar, TypeVar

import numpy as np
import smart_open
from gensim.models import KeyedVectors
from gensim.utils import PICKLE_PROTOCOL, SaveLoad

from mpsg_gensim._io import archive, array_io
from mpsg_gensim._io.atomic import (
    StrPath,
    atomic_write,
    compression_of,
    local_path,
    new_save_tag,
    one_writer_in,
    replaceable_file,
    tagged_files,
)
from mpsg_gensim._io.portable import Arrays, Document, check_version

__all__ = ["FORMAT_VERSION", "Storable", "atomic_write"]

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

_MANIFEST = "_mpsg_manifest"
_MAPPABLE_BYTES = 1 << 18  # Smaller arrays stay in the pickle.
_REMEDY = (
    "Restore it from a copy; or, if it is in word2vec's text or binary format, use "
    "MultiKeyedVectors.load_word2vec_format."
)

_Self = TypeVar("_Self", bound="Storable")
_Arrays = dict[str, np.ndarray]  # By dotted attribute name, such as "wv.vectors".


class WrongKindError(ValueError, AttributeError):
    """A file holds another class. It is an `AttributeError` too, because gensim raises one."""


class Storable(SaveLoad):
    """Safe `save` and `load`; list it before the gensim class among the bases.

    A subclass may set `_not_saved`, and implement the private methods that come first below.
    """

    _not_saved: ClassVar[tuple[str, ...]] = ()
    """Attributes that are derived from others, and None after `load`."""

    @classmethod
    def _adopt(cls: type[_Self], other: Any) -> _Self:
        """Convert a loaded object of another class, or raise `TypeError`. It may be consumed."""
        raise TypeError(f"it holds a {type(other).__name__}, not a {cls.__name__}")

    @classmethod
    def _from_portable(cls: type[_Self], document: Document, arrays: Arrays) -> _Self:
        """Build the object from the content of a portable file."""
        raise TypeError(f"a {cls.__name__} cannot be read from the portable format")

    def _prepare_save(self) -> None:
        """Bring the attributes up to date. Called on a shallow copy, so only assign to them."""

    def _check_loaded(self) -> None:
        """Raise `ValueError` if the attributes disagree, without reading mapped vectors.

        Attributes that are `Storable` themselves have been checked already.
        """

    def save(
        self,
        fname_or_handle: StrPath | IO[bytes],
        separately: Iterable[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save the object. If anything goes wrong, an earlier save to that path stays whole.

        Args:
            fname_or_handle: A path, a smart_open URI or a binary file. `.gz`, `.bz2` and `.xz`
                compress. Only an uncompressed local path ever gets side files.
            separately: The array attributes to store in side files, whatever their size.
            sep_limit: Without `separately`, arrays of this many elements or more get side files.
            ignore: Attributes to leave out; they are None after `load`.
            pickle_protocol: As for `pickle.dump`.
        """
        self.add_lifecycle_event(
            "saving",
            fname_or_handle=str(fname_or_handle),
            separately=str(separately),
            sep_limit=sep_limit,
            ignore=ignore,
        )
        shell = _shallow_copy(self, ignore)
        if not isinstance(fname_or_handle, str | os.PathLike):
            _write_main_file(fname_or_handle, shell, {}, {}, "", pickle_protocol)
            return

        path = fname_or_handle
        target = replaceable_file(path)
        beside: _Arrays = {}
        within: _Arrays = {}
        if target and not compression_of(path):
            beside, within = _take_arrays(shell, separately, sep_limit)
        tag = new_save_tag()
        with _side_files(target, tag, beside), atomic_write(path) as file:
            _write_main_file(file, shell, within, beside, tag, pickle_protocol)
        logger.info("saved %s", path)

    @classmethod
    def load(
        cls: type[_Self],
        fname: StrPath | IO[bytes],
        mmap: str | None = None,
        *,
        rethrow: bool = False,
    ) -> _Self:
        """Load what `save` wrote, or a stock gensim file, which gives one sense a word.

        These files are pickles, and loading one can run any code: trust its source first. A file
        from `save_portable` is recognised too, and read into memory.

        Args:
            fname: A path, a smart_open URI or a binary file.
            mmap: `"r"` maps large arrays read-only instead of reading them; `"c"` maps them
                copy-on-write and `"r+"` writes changes through to the file.
            rethrow: Accepted as in gensim; errors are always raised.

        Raises:
            ValueError: The file is damaged, too new, or holds something else.
        """
        if mmap not in (None, False, "r", "r+", "c"):
            raise ValueError(f"mmap must be None, 'r', 'r+' or 'c', not {mmap!r}")
        name, mmap = _name_of(fname), mmap or None
        with _opened(fname, mmap) as file:
            with _explaining(name):
                portable = archive.is_archive(file)
            loaded = cls._read_portable(file, name) if portable else _unpickle(file, name, mmap)
        if mmap and portable:
            logger.warning("%s was read into memory: portable files cannot be mapped", name)
        return cls._accept(loaded, name)

    @classmethod
    def _load_portable(cls: type[_Self], source: StrPath | IO[bytes]) -> _Self:
        name = _name_of(source)
        with _opened(source, None) as file:
            loaded = cls._read_portable(file, name)
        return cls._accept(loaded, name)

    @classmethod
    def _read_portable(cls: type[_Self], file: IO[bytes], name: str) -> _Self:
        remedy = "Restore it from a copy; or, if save wrote it and you trust it, use load."
        with _explaining(name, "a portable model", remedy):
            document, arrays = archive.read_archive(file)
        check_version(document, name)
        with _explaining(name, "a portable model", remedy):
            return cls._from_portable(document, arrays)

    @classmethod
    def _accept(cls: type[_Self], loaded: Any, name: str) -> _Self:
        """Convert and check what was read from the file `name`."""
        try:
            if not isinstance(loaded, cls):
                loaded = cls._adopt(loaded)
        except TypeError as error:
            raise WrongKindError(f"Cannot load {name}: {error}") from error
        try:
            for _, part in reversed(list(_parts(loaded))):
                if isinstance(part, Storable):
                    part._check_loaded()
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(
                f"{name} is inconsistent: {error}. Restore it from a copy, or save it again."
            ) from error
        loaded.add_lifecycle_event("loaded", fname=name)
        return loaded

    def _load_specials(self, fname: str, mmap: str | None, *args: Any) -> None:
        if _MANIFEST in vars(self):  # gensim's own `load` has read the pickle, and no more.
            self.__dict__ = vars(read_saved(fname, mmap))
        else:
            super()._load_specials(fname, mmap, *args)


def _parts(whole: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`whole` and the saveable objects within it, each with the prefix of its attribute names."""
    yield prefix, whole
    for name, value in vars(whole).items():
        if isinstance(value, SaveLoad):
            yield from _parts(value, f"{prefix}{name}.")


def _shallow_copy(original: Any, ignore: Collection[str]) -> Any:
    """A copy to take arrays out of, so that the live object is never stripped."""
    left_out = {*ignore, *getattr(original, "_not_saved", ())}
    shell = object.__new__(type(original))
    shell.__dict__.update(vars(original))
    if isinstance(shell, Storable):
        shell._prepare_save()
    _drop_bookkeeping(shell)
    for name, value in vars(shell).items():
        if name in left_out:
            value = None
        elif isinstance(value, SaveLoad):
            value = _shallow_copy(value, ignore)
        elif isinstance(value, np.memmap):
            value = np.asarray(value)
        vars(shell)[name] = value
    return shell


def _drop_bookkeeping(part: Any) -> None:
    """Remove gensim's list of the side files of some earlier save."""
    for name in ("__numpys", "__scipys", "__ignoreds", "__recursive_saveloads"):
        vars(part).pop(name, None)


def _take_arrays(
    shell: Any, separately: Iterable[str] | None, sep_limit: int
) -> tuple[_Arrays, _Arrays]:
    """Remove and return the arrays for side files, and those that follow the pickle."""
    chosen = None if separately is None else set(separately)
    beside, within = {}, {}
    for prefix, part in list(_parts(shell)):
        for name, value in list(vars(part).items()):
            if type(value) is not np.ndarray or value.dtype.kind not in "biufc" or not value.ndim:
                continue
            # As in gensim, `separately` speaks only for the outermost object.
            if value.size >= sep_limit if chosen is None or prefix else name in chosen:
                beside[prefix + name] = vars(part).pop(name)
            elif value.nbytes >= _MAPPABLE_BYTES:
                within[prefix + name] = vars(part).pop(name)
    return beside, within


@contextmanager
def _side_files(target: Path | None, tag: str, arrays: _Arrays) -> Iterator[None]:
    """Write side files for the block to commit, then remove whichever are not in use."""
    if target is None:
        yield
        return
    with one_writer_in(target.parent):
        earlier_files, earlier_main = tagged_files(target), _identity(target)
        files = [Path(f"{target}{tag}{name}.npy") for name in arrays]
        try:
            for path, array in zip(files, arrays.values(), strict=True):
                with atomic_write(path, permissions_of=target) as file:
                    array_io.write_array(file, array)
            yield
        finally:
            # Ask the disk: Ctrl-C can arrive just after the main file was replaced.
            committed = _identity(target) != earlier_main
            for path in earlier_files if committed else files:
                with suppress(OSError):
                    path.unlink()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _write_main_file(
    file: IO[bytes], shell: Any, within: _Arrays, beside: _Arrays, tag: str, protocol: int
) -> None:
    vars(shell)[_MANIFEST] = {
        "version": FORMAT_VERSION,
        "within": {name: (array.shape, array.dtype.str) for name, array in within.items()},
        "beside": {name: (array.shape, array.dtype.str) for name, array in beside.items()},
        "tag": tag,
    }
    pickle.dump(shell, file, protocol)
    for array in within.values():
        array_io.write_padding(file)
        array_io.write_array(file, array)


def is_portable(path: StrPath) -> bool:
    """Whether the file begins as `save_portable`'s do."""
    with smart_open.open(_name_of(path), "rb") as file:
        return archive.is_archive(file)


def read_saved(source: StrPath | IO[bytes], mmap: str | None = None) -> Any:
    """Unpickle `source`, ours or gensim's, and give the object its arrays back."""
    with _opened(source, mmap) as file:
        return _unpickle(file, _name_of(source), mmap)


def _unpickle(file: IO[bytes], name: str, mmap: str | None) -> Any:
    with _explaining(name):
        loaded = pickle.load(file, encoding="latin1")  # As gensim, for Python 2's files.
    if not isinstance(loaded, SaveLoad):
        raise ValueError(f"Cannot load {name}: it holds a {type(loaded).__name__}, not a model")
    if (manifest := vars(loaded).pop(_MANIFEST, None)) is not None:
        _read_arrays(loaded, manifest, file, name, mmap)
        if mmap and not array_io.is_on_disk(file):
            logger.warning("%s was read into memory: only plain files can be mapped", name)
    with _explaining(name):
        _finish_as_gensim(loaded, name, mmap)
    return loaded


def _finish_as_gensim(loaded: Any, name: str, mmap: str | None) -> None:
    """Run gensim's own step, which reads its side files and upgrades what old versions saved."""
    compressed, side_file = SaveLoad._adapt_by_suffix(name)

    def checked_side_file(*parts: str) -> str:
        path = side_file(*parts)
        if not compressed:
            np.load(path, mmap_mode="r")  # Refuses a false header before anything is allocated.
        return path

    arguments = name, None if compressed else mmap, compressed, checked_side_file
    state = vars(loaded)
    if "layer1_size" in state and "vocab" in state and "wv" not in state:  # gensim < 0.13.4
        SaveLoad._load_specials(loaded, *arguments)
        _drop_bookkeeping(loaded)
        loaded.wv = KeyedVectors.__new__(KeyedVectors)
        vars(loaded.wv).update({key: state.pop(key) for key in ("vocab", "index2word", "syn0")})
        loaded.wv._load_specials(*arguments)
    loaded._load_specials(*arguments)
    for _, part in _parts(loaded):
        _drop_bookkeeping(part)


def _read_arrays(loaded: Any, manifest: Any, file: IO[bytes], name: str, mmap: str | None) -> None:
    with _explaining(name):
        too_new = manifest["version"] > FORMAT_VERSION
    if too_new:
        raise ValueError(
            f"{name} has format version {manifest['version']}, and this mpsg_gensim reads up to "
            f"{FORMAT_VERSION}. In a newer clone of it, run: pip install --upgrade ."
        )

    def restore(attribute: str, array: np.ndarray) -> None:
        *owners, last = attribute.split(".")
        vars(reduce(getattr, owners, loaded))[last] = array

    with _explaining(name):
        for attribute, (shape, dtype) in manifest["within"].items():
            array_io.skip_padding(file)
            restore(attribute, array_io.read_array(file, shape, dtype, mmap))
        beside, tag = manifest["beside"].items(), manifest["tag"]
    for attribute, (shape, dtype) in beside:
        path = _find_side_file(name, f"{tag}{attribute}.npy")
        with _opened(path, mmap) as side_file, _explaining(path):
            restore(attribute, array_io.read_array(side_file, shape, dtype, mmap))


def _find_side_file(main: str, suffix: str) -> str:
    if local_path(main) is None:
        return main + suffix
    homes = [os.path.realpath(main), main]
    if compression_of(main):  # Compressed by hand, after it was saved.
        homes.append(os.path.splitext(main)[0])
    for home in homes:
        if os.path.exists(home + suffix):
            return home + suffix
    raise FileNotFoundError(
        f"{main} needs its side file {main + suffix}, which is missing. "
        "Copy, move or rename a model's files together."
    )


def _name_of(source: StrPath | IO[bytes]) -> str:
    if isinstance(source, str | os.PathLike):
        return str(local_path(source) or source)
    return str(getattr(source, "name", "the stream"))


@contextmanager
def _opened(source: StrPath | IO[bytes], mmap: str | None) -> Iterator[IO[bytes]]:
    if not isinstance(source, str | os.PathLike):
        yield source
    elif (path := local_path(source)) and not compression_of(source):
        with open(path, "r+b" if mmap == "r+" else "rb") as plain:
            yield plain
    else:
        with smart_open.open(_name_of(source), "rb") as file:
            yield file
            with _explaining(_name_of(source)):
                file.read(1)  # A decompressor compares its checksum only at the end.


@contextmanager
def _explaining(name: str, kind: str = "a saved model", remedy: str = _REMEDY) -> Iterator[None]:
    """Name the file and the remedy: a damaged pickle can raise nearly any exception."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except ImportError as error:
        raise ValueError(
            f"Cannot load {name}: {error}. Install or upgrade the package that saved it."
        ) from error
    except Exception as error:
        raise ValueError(
            f"Cannot load {name}: it is truncated, damaged or not {kind} "
            f"({type(error).__name__}: {error}). {remedy}"
        ) from error
