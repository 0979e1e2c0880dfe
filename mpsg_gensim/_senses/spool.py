"""One pass over the corpus, kept in a temporary file as word indices.

Senses are learnt word by word, from uses all over the text. The file gives that random access
at four bytes a token, without another pass over the user's corpus and without growing in memory.
"""

import io
import mmap
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.tokens import END, UNKNOWN
from mpsg_gensim._kernel.loops import WINDOW_WIDTH, choose_uses, cut_windows, read_windows

_BYTES_PER_READ = 1 << 17  # A multiple of every system's mmap.ALLOCATIONGRANULARITY.
SHORT_TEXT = 1 << 23  # So many tokens may stay in memory. Otherwise a window costs a system call.
_MARGIN = np.full(WINDOW_WIDTH, END, np.int32)


class Uses(NamedTuple):
    """A sample for some words; those of `words[i]` are `offsets[i]:offsets[i + 1]`."""

    words: np.ndarray
    offsets: np.ndarray
    positions: np.ndarray
    read_windows: Callable[[], np.ndarray]


class Spool(AbstractContextManager["Spool"]):
    """Call `append` for each batch and then `finish`; after that any thread may read windows.

    A full disk must not stop an epoch, so writing only sets `failure`. Then nothing can be read.
    """

    def __init__(self, num_words: int) -> None:
        self.counts = np.zeros(num_words, np.int64)
        self.failure: OSError | None = None
        self._file: IO[bytes] = io.BytesIO()
        self._bytes = 0
        self._whole: np.ndarray | None = None
        with self._noting_failure():
            self._file = tempfile.TemporaryFile(prefix="mpsg-")  # noqa: SIM115
        self.append(_MARGIN)

    def __exit__(self, *error: Any) -> None:
        self._whole = None
        with suppress(OSError):  # Closing tries again to write to a full disk.
            self._file.close()

    def append(self, ids: np.ndarray) -> None:
        if not self.failure:
            with self._noting_failure():
                self._bytes += self._file.write(ids[ids != UNKNOWN].data)
                self._file.flush()

    def finish(self) -> None:
        """End the text and fill `counts`."""
        self.append(_MARGIN)
        if self.failure:
            return
        if self._bytes <= SHORT_TEXT * _MARGIN.itemsize:
            self._whole = self._mapped(0, self._bytes)
        for _, ids in self.blocks():
            np.add.at(self.counts, ids[ids != END], 1)

    def sample(self, words: np.ndarray, quotas: np.ndarray) -> np.ndarray:
        """The positions of `quotas[i]` uses of each of the ascending `words`, in turn."""
        first = int(words[0])
        plan = np.zeros((words[-1] + 1 - first, 6), np.int64)
        plan[words - first, :3] = np.c_[quotas, self.counts[words], np.cumsum(quotas) - quotas]
        positions = np.zeros(quotas.sum(), np.int64)
        for start, ids in self.blocks():
            choose_uses(ids, start, first, plan, positions)
        return positions

    def windows(self, positions: np.ndarray) -> np.ndarray:
        """The words around each position, as the kernel takes them."""
        if self._whole is not None:
            return cut_windows(self._whole, positions)
        return read_windows(self._file.fileno(), positions)

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """The whole text in parts, each with its position."""
        # Mapped, not read: on Windows each call of `windows` moves the file's cursor.
        for offset in range(0, self._bytes, _BYTES_PER_READ):
            size = min(_BYTES_PER_READ, self._bytes - offset)
            yield offset // _MARGIN.itemsize, self._mapped(offset, size)

    def _mapped(self, offset: int, size: int) -> np.ndarray:
        if self._whole is not None:
            return np.frombuffer(self._whole.data, np.int32, size // _MARGIN.itemsize, offset)
        block = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=offset)
        return np.frombuffer(block, np.int32)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.__exit__()  # The model may need the space.
            self.failure = OSError(
                error.errno,
                f"cannot write the temporary copy of the corpus that senses are learnt from "
                f"({error.strerror}); set TMPDIR to a folder with 4 bytes free for each token",
            )
