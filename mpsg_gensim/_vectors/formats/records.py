"""Words and numbers from a text or binary vector file, with errors that say where.

Nothing here allocates on a header's word: memory grows only with the data that was read.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from mpsg_gensim._corpus.text import read_lines
from mpsg_gensim._io.kinds import DamagedError, Source, open_input, source_name

_CHUNK_BYTES = 1 << 16
_BLANKS = re.compile(r"[ \t]+")  # Not str.split: a word may hold a non-breaking space.
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Records:
    """A position in a vector file."""

    name: str

    def where(self) -> str:
        """The file and the position, for a message."""
        raise NotImplementedError

    def error(self, problem: str) -> ValueError:
        """An error at the current position."""
        return ValueError(f"{self.where()}: {problem}")

    def truncated(self) -> DamagedError:
        """The error for a file that ends too soon."""
        return DamagedError(
            f"{self.where()}: unexpected end of input; the file is empty or cut short, or the "
            "counts in its header are wrong. Copy or download it again."
        )

    def counts(self, fields: Sequence[str], meaning: str, remedy: str = "") -> list[int]:
        """Whole numbers, one for each word of `meaning`."""
        if len(fields) != len(meaning.split()) or not all(map(_is_count, fields)):
            found = " ".join(fields)[:60]
            raise self.error(f"expected '{meaning}' in whole numbers, found {found!r}{remedy}")
        return [int(field) for field in fields]


class TextRecords(Records):
    """The lines of a text file that are not blank."""

    def __init__(self, name: str, lines: Iterator[tuple[int, str]]) -> None:
        self.name = name
        self._lines = lines
        self._number = 1

    def where(self) -> str:
        return f"{self.name}, line {self._number}"

    def __iter__(self) -> Iterator[str]:
        try:
            for number, line in self._lines:
                self._number = number
                if line := line.rstrip(" \t"):
                    yield line
        except ValueError as error:
            message = f"{error}. For binary vectors, pass binary=True"
            if isinstance(error.__cause__, UnicodeDecodeError):
                raise _undecodable(error.__cause__, message) from None
            raise (ValueError(message) if "NUL" in message else error) from None

    def line(self) -> str:
        """The next line, which must exist."""
        if (line := next(iter(self), None)) is None:
            raise self.truncated()
        return line

    def numbers(self, fields: Sequence[str], dtype: DTypeLike = np.float32) -> np.ndarray:
        """The fields as an array."""
        try:
            return np.array(fields, np.float64).astype(dtype)
        except ValueError:
            culprit = next((field for field in fields if not is_number(field)), fields[0])
            raise self.error(
                f"{culprit[:40]!r} is not a number; write numbers like -0.25, between spaces"
            ) from None


class BinaryRecords(Records):
    """Words that end at a space, among little-endian float32 values."""

    def __init__(self, name: str, file: IO[bytes], encoding: str, errors: str) -> None:
        self.name = name
        self._file = file
        self._encoding, self._errors = encoding, errors
        self._buffer = bytearray()
        self._consumed = 0

    def where(self) -> str:
        return f"{self.name}, byte {self._consumed}"

    def header(self) -> list[str]:
        """The fields of the first line. A text file is refused, as it would read as noise."""
        self._fill()
        fields = split_fields(self._until(b"\n").decode("utf-8-sig", "replace").strip())
        sample = bytes(self._buffer[:4096])
        lines = [line.split() for line in sample.splitlines() if line.strip()]
        values = [field.decode("latin-1") for line in lines[:2] for field in line[1:]][:-1]
        if values and all(map(is_number, values)) and not _CONTROL_BYTES.search(sample):
            raise self.error("this is a text file; pass binary=False")
        return fields

    def word(self) -> str:
        """The text up to the next space, without the newline that may end the row before."""
        try:
            return self._until(b" ").lstrip(b"\n").decode(self._encoding, self._errors)
        except UnicodeDecodeError as error:
            raise _undecodable(
                error,
                f"{self.where()}: a word is not valid {self._encoding}; name the file's "
                "encoding, or pass unicode_errors='replace'",
            ) from None

    def floats(self, count: int) -> np.ndarray:
        """The next `count` values."""
        while len(self._buffer) < 4 * count:
            if not self._fill():
                raise self.truncated()
        return np.frombuffer(self._take(4 * count), "<f4")

    def has_more(self) -> bool:
        """Whether anything but white space follows."""
        self._fill()
        return bool(self._buffer.strip())

    def _until(self, mark: bytes) -> bytearray:
        searched = 0
        while (end := self._buffer.find(mark, searched)) < 0:
            searched = len(self._buffer)
            if not self._fill():
                raise self.truncated()
        return self._take(end + 1)[:-1]

    def _take(self, size: int) -> bytearray:
        taken = self._buffer[:size]
        del self._buffer[:size]
        self._consumed += size
        return taken

    def _fill(self) -> bool:
        chunk = self._file.read(_CHUNK_BYTES)
        self._buffer += chunk
        return bool(chunk)


class Rows:
    """A matrix that grows a row at a time."""

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self._dtype = np.dtype(dtype)
        self._data = bytearray()
        self._count = 0

    def append(self, row: np.ndarray) -> None:
        """Add one row."""
        self._data += row.astype(self._dtype, copy=False).tobytes()
        self._count += 1

    def matrix(self, width: int) -> np.ndarray:
        """All rows, without a copy."""
        return np.frombuffer(self._data, self._dtype).reshape(self._count, width)


@contextmanager
def open_text(
    source: Source, encoding: str = "utf-8", errors: str = "strict"
) -> Iterator[TextRecords]:
    """Open a text file, however it is compressed and its lines end."""
    with closing(read_lines(source, encoding, errors)) as lines:  # type: ignore[type-var]
        yield TextRecords(source_name(source), lines)


@contextmanager
def open_binary(source: Source, encoding: str, errors: str) -> Iterator[BinaryRecords]:
    """Open a binary file; the encoding is that of its words."""
    with open_input(source) as (_, file):
        yield BinaryRecords(source_name(source), file, encoding, errors)


def split_fields(line: str) -> list[str]:
    """The parts of a line between spaces and tabs."""
    return _BLANKS.split(line.strip(" \t"))


def is_number(field: str) -> bool:
    """Whether `field` reads as a float."""
    try:
        float(field)
    except ValueError:
        return False
    return True


def _is_count(field: str) -> bool:
    return field.isdecimal() and len(field) < 16


def _undecodable(error: UnicodeDecodeError, message: str) -> UnicodeDecodeError:
    """The type that gensim's callers catch, with our message."""
    return UnicodeDecodeError(error.encoding, error.object, error.start, error.end, message)
