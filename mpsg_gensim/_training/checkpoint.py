"""The state of a call of `train`, kept in a folder so that the same call can go on from it.

The folder holds one archive without pickles, which is replaced atomically. It has only what
training changes; the rest of the model is made again by the program that resumes.
"""

import errno
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from time import monotonic
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.checks import real_number
from mpsg_gensim._corpus.prose import LATEST_REVISION
from mpsg_gensim._io.atomic import StrPath, local_path
from mpsg_gensim._io.portable import Archive, Arrays, write_portable
from mpsg_gensim._model.upgrade import renamed_arrays
from mpsg_gensim._senses.state import ModelState, joined_method_state, split_method_state
from mpsg_gensim._training.fingerprint import Fingerprint, difference
from mpsg_gensim._training.progress import Position, Tally
from mpsg_gensim._vectors.table import SenseTable

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

logger = logging.getLogger(__name__)

DEFAULT_MINUTES = 15.0

_VERSION = 3
# POSIX locks do not pass to forked children, which may outlive the job. But they do not keep a
# process out of its own lock either, and closing any handle of the file ends them.
_claims: dict[tuple[int, str], object] = {}


class Checkpoints:
    """Those of one call. While `claimed`: `find`, `restore` if there is one, and `save` often."""

    def __init__(self, folder: StrPath, minutes: float) -> None:
        self._seconds = 60 * real_number("checkpoint_minutes", minutes, 0)
        if (local := local_path(folder)) is None:
            raise ValueError(f"checkpoint must be a folder on a mounted disk, not {folder}")
        self._path, self._saved_at = local / "checkpoint.npz", monotonic()

    @contextmanager
    def claimed(self) -> Iterator["Checkpoints"]:
        """Make the folder, and keep other jobs out. Fails now if nothing can be written there.

        On a file system without locks, only the jobs of this process are kept apart.
        """
        folder = self._path.parent
        key, token = (os.getpid(), os.path.realpath(folder)), object()
        with ExitStack() as held:
            try:
                if _claims.setdefault(key, token) is not token:
                    raise BlockingIOError
                held.callback(_claims.pop, key)
                folder.mkdir(parents=True, exist_ok=True)
                _lock(held.enter_context((folder / "checkpoint.lock").open("ab")).fileno())
                if not os.access(folder, os.W_OK):  # The lock file may be from better days.
                    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            except BlockingIOError:
                raise OSError(
                    f"another job is keeping its checkpoints in {folder}; wait for it to end, or "
                    "name another folder"
                ) from None
            except OSError as error:
                reason = "it is a file" if folder.is_file() else error.strerror
                raise OSError(
                    f"cannot keep checkpoints in {folder}: {reason}; name a folder that can be "
                    "written"
                ) from error
            yield self

    def tokenizer_revision(self) -> int:
        """That of the call which began these checkpoints. Its text must be read as it was then."""
        if not self._path.exists():
            return LATEST_REVISION
        with self._reading() as (_, document):
            # Those that do not record it are of version 1 or 2, as their tokenizers were.
            return document.get("tokenizer_revision", min(document["version"], 2))

    def find(self, fingerprint: Fingerprint) -> Position | None:
        """Where the call with this fingerprint last saved, if it did. Another call's is refused."""
        self._fingerprint, self._saved_at = fingerprint, monotonic()
        if not self._path.exists():
            return None
        with self._reading() as (archive, document):
            if damaged := archive.testzip():  # Before any of the model is overwritten.
                raise ValueError(f"{damaged} fails its checksum")
            if document["version"] not in range(1, _VERSION + 1):
                origin: str | None = "another version of mpsg_gensim"
            elif not (origin := difference(document["fingerprint"], fingerprint)):
                finished, current = Tally(**document["finished"]), Tally(**document["current"])
                batches = set(archive.array("batches").tolist())
                return Position(document["seed"], document["epoch"], finished, current, batches)
        raise ValueError(
            f"the checkpoint in {self._path.parent} is from {origin}. To go on from it, repeat "
            "the call that made it; to start afresh, delete it or name another folder"
        )

    def restore(self, weights: Arrays) -> ModelState:
        """The state that was found, with its weights read into the model's."""
        with self._reading() as (archive, document):
            arrays = renamed_arrays(archive.arrays(weights))
            senses = SenseTable.from_arrays(arrays)
            method_state, totals = joined_method_state(document, arrays), document["running_totals"]
        logger.info("going on from %s, after %i whole epochs", self._path, document["epoch"])
        return ModelState(weights, senses, method_state, totals)

    @property
    def is_due(self) -> bool:
        return bool(monotonic() - self._saved_at >= self._seconds)

    def save(self, model: Word2Vec, position: Position) -> None:
        """Replace the checkpoint. No thread may be training."""
        if not (state := ModelState.of(model)).is_finite():  # A good one must not give way to that.
            return
        batches = np.array(sorted(position.batches), np.int64)
        arrays = state.weights | {"batches": batches} | state.senses.arrays()
        document = {
            "version": _VERSION,
            "tokenizer_revision": model.tokenizer_revision,
            "fingerprint": self._fingerprint,
            "seed": position.seed,
            "epoch": position.epoch,
            "finished": position.finished._asdict(),
            "current": position.current._asdict(),
            "running_totals": state.totals,
            **split_method_state(model, arrays),
        }
        try:
            write_portable(self._path, document, arrays)
        except OSError as error:  # A full disk must not cost the training that it was to protect.
            logger.warning("cannot write %s (%s); training goes on without", self._path, error)
        else:
            logger.info("saved %s", self._path)
        self._saved_at = monotonic()

    @contextmanager
    def _reading(self) -> Iterator[tuple[Archive, Any]]:
        with self._path.open("rb") as file:
            try:
                with Archive(file) as archive:
                    yield archive, archive.document()
            except Exception as error:  # A damaged archive can raise nearly anything.
                raise ValueError(
                    f"{self._path} is damaged or not a checkpoint ({error}); restore it from a "
                    "copy, or delete it to start afresh"
                ) from error


def open_checkpoints(
    folder: StrPath | None, minutes: float
) -> AbstractContextManager[Checkpoints | None]:
    return nullcontext() if folder is None else Checkpoints(folder, minutes).claimed()


def _lock(descriptor: int) -> None:
    """The system ends the lock of a process that dies."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            raise BlockingIOError from None
