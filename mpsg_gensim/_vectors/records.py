"""Words and numbers from a text or binary vector file, with errors that say where.

Nothing here allocates on a header's word: memory grows only with the data that was read.
"""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from statistics import mode
from typing import IO, Any

import numpy as np

from mpsg_gensim._corpus.text import check_encoding, read_written_lines
from mpsg_gensim._io.kinds import DamagedError, Kind, Source, open_input, source_name

_SAMPLE_BYTES = 1 << 16
_LONGEST_PHRASE = 256
_CONTROL_BYTE = re.compile(rb"[\x00-\x1f]")
# The sign and exponent of 0, and of weights from 1e-12 to 1e6.
_USUAL_TOP_BYTES = bytes(b for b in range(256) if b % 128 == 0 or 0x2C <= b % 128 < 0x49)
_BLANKS = re.compile(r"[ \t]+")  # Not str.split: a word may hold a non-breaking space.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
# In any notation: a file with decimal commas is still text, and is refused as such.
_NUMERAL = re.compile(r"[-+\u2212.,]*\d[-+\d.,;e]*|[-+]?(nan|inf)", re.IGNORECASE)


class Records:
    """A position in a vector file.

    Both kinds read the next `fields`, a `row` with its key, or `values` without one, and tell
    whether the file `has_more` than white space.
    """

    where: str

    def counts(self, fields: Sequence[str], meaning: str, remedy: str = "") -> list[int]:
        """Whole numbers, one for each word of `meaning`."""
        are_counts = all(field.isdecimal() and len(field) < 16 for field in fields)
        if len(fields) != len(meaning.split()) or not are_counts:
            found = " ".join(fields)[:60]
            raise self.error(f"expected '{meaning}' in whole numbers, found {found!r}{remedy}")
        return [int(field) for field in fields]

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.where}: {problem}")

    def _truncated(self) -> DamagedError:
        return DamagedError(
            f"{self.where}: unexpected end of input; the file is empty or cut short, or the "
            "counts in its header are wrong. Copy or download it again."
        )


class TextRecords(Records):
    """The lines of a text file that are not blank."""

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self._name, self._lines = name, _numbered(lines)
        self.where, self._line = f"{name}, line 1", ""
        self._ahead: deque[tuple[int, str]] = deque()

    def line(self) -> str:
        """The next line, which must exist."""
        if not self.has_more():
            raise self._truncated()
        number, self._line = self._ahead.popleft()
        self.where = f"{self._name}, line {number}"
        return self._line

    def usual_width(self) -> int:
        """That of a file without a header. The first lines vote, since a key may hold blanks."""
        lines = [line for _, line in self._peek(5)] or [self.line()]
        return mode(len(_split(line)) - 1 for line in lines)

    def fields(self, count: int | None = None) -> list[str]:
        """Those of the next line, however many are expected."""
        return _split(self.line())

    def values(self, count: int) -> np.ndarray:
        if len(fields := self.fields()) != count:
            raise self.error(f"expected a prior and {count - 1} numbers, not {len(fields)} fields")
        return self._numbers(fields)

    def row(self, width: int) -> tuple[str, np.ndarray]:
        fields = (line := self.line()).split(" ")
        if len(fields) != width + 1 or "" in fields[1:]:
            fields = _split(line)
            if len(fields) == width and (indent := len(line) - len(line.lstrip(" \t"))):
                fields.insert(0, line[: indent - 1])  # The key is white space.
        key_length = len(fields) - width
        # Some of GloVe's keys hold spaces. A number there is more likely one value too many.
        if key_length < 1 or (key_length > 1 and is_number(fields[key_length - 1])):
            raise self.error(
                f"expected a key and {width} numbers, found {len(fields) - 1} after "
                f"{fields[0][:40]!r}; correct this line or the first"
            )
        return " ".join(fields[:key_length]), self._numbers(fields[key_length:])

    def has_more(self) -> bool:
        return bool(self._peek(1))

    def error(self, problem: str) -> ValueError:
        hint = ". For binary vectors, pass binary=True" if _CONTROL.search(self._line) else ""
        return super().error(problem + hint)

    def _peek(self, count: int) -> deque[tuple[int, str]]:
        self._ahead += islice(self._lines, max(count - len(self._ahead), 0))
        return self._ahead

    def _numbers(self, fields: Sequence[str]) -> np.ndarray:
        try:
            return np.array(fields, np.float64)
        except ValueError:
            culprit = next((field for field in fields if not is_number(field)), fields[0])
            raise self.error(
                f"{culprit[:40]!r} is not a number; write numbers like -0.25, between spaces"
            ) from None


class BinaryRecords(Records):
    """Words that end at a space, among little-endian float32 values."""

    def __init__(self, name: str, file: IO[bytes], encoding: str, errors: str) -> None:
        self._name, self._file, self._codec = name, file, (check_encoding(encoding), errors)
        self._buffer, self._consumed = bytearray(), 0
        self._take(0)
        if _is_text(_sample_rows(bytes(self._ahead(_SAMPLE_BYTES)), encoding)[1:]):
            raise self.error("this is a text file; pass binary=False")  # It would read as noise.

    def fields(self, count: int | None = None) -> list[str]:
        """The next `count` words, or else those of a line."""
        if count is None:
            return _split(self._until(b"\n").decode("utf-8-sig", "replace").strip())
        # A newline may end the row before.
        return [self._until(b" ").lstrip(b"\n").decode(*self._codec) for _ in range(count)]

    def values(self, count: int) -> np.ndarray:
        if len(self._ahead(4 * count)) < 4 * count:
            raise self._truncated()
        return np.frombuffer(self._take(4 * count), "<f4")

    def row(self, width: int) -> tuple[str, np.ndarray]:
        (key,), size = self.fields(1), 4 * width
        if key and _are_usual(self._ahead(size)):
            return key, self.values(width)
        # The key may be a phrase, or just spaces. It ends at the space that weights follow.
        data = self._ahead(_LONGEST_PHRASE + size)
        rest = _CONTROL_BYTE.split(data[: max(len(data) - size, 0)], 1)[0]
        ends = [space.end() for space in re.finditer(b" ", rest)]
        for end in ends if key else [*range(len(rest) - len(rest.lstrip(b" ")), -1, -1), *ends]:
            if _are_usual(data[end : end + size]):
                key += (b" " + self._take(end))[:-1].decode(*self._codec)
                break
        sizes = abs(vector := self.values(width))
        if min(np.sum(~(sizes < 1e6)), np.sum((sizes > 0) & (sizes < 1e-12))) > max(width / 5, 3):
            raise self.error(f"the vector of {key!r} is noise; copy or download the file again")
        return key, vector

    def has_more(self) -> bool:
        return bool(self._ahead(_SAMPLE_BYTES).strip())

    def _until(self, mark: bytes) -> bytearray:
        while (end := self._buffer.find(mark)) < 0:
            if (size := len(self._buffer)) == len(self._ahead(2 * size + 1)):
                raise self._truncated()
        return self._take(end + 1)[:-1]

    def _take(self, size: int) -> bytearray:
        taken = self._buffer[:size]
        del self._buffer[:size]
        self._consumed += size
        self.where = f"{self._name}, byte {self._consumed}"
        return taken

    def _ahead(self, size: int) -> bytearray:
        while len(self._buffer) < size and (chunk := self._file.read(_SAMPLE_BYTES)):
            self._buffer += chunk
        return self._buffer[:size]


@contextmanager
def open_records(source: Source, binary: bool, encoding: str, errors: str) -> Iterator[Any]:
    """The `TextRecords` or `BinaryRecords` of a file, however it is compressed."""
    name = source_name(source)
    try:
        if binary:
            with open_input(source) as (kind, file):
                if kind is not Kind.PLAIN:
                    raise ValueError(f"{name}, byte 0: {kind.advice}")
                yield (records := BinaryRecords(name, file, encoding, errors))
        else:
            with closing(read_written_lines(source, encoding, errors=errors)) as lines:
                yield TextRecords(name, lines)
    except ValueError as error:
        if not isinstance(fault := error if binary else error.__cause__, UnicodeDecodeError):
            raise
        if binary:
            problem = f"{records.where}: a word is not valid {check_encoding(encoding)}"
        else:
            problem = str(error).rpartition("; ")[0]
            problem += " (in Python, binary vectors need binary=True)"
        fault.reason = (
            f"{problem}. Load the vectors with their encoding, as in encoding='gbk', or convert "
            "them with mpsg export --encoding gbk; for words cut in mid-character, use "
            "unicode_errors='replace' or --unicode-errors replace"
        )
        raise fault from None  # The type that gensim's callers catch.


def options_for(start: IO[bytes], encoding: str) -> dict[str, Any]:
    """The arguments that `load_word2vec_format` needs for a file that begins so."""
    header, *rest = _sample_rows(start.read(_SAMPLE_BYTES), encoding) or [[]]
    if len(header) != 2 or not all(map(str.isdecimal, header)):
        return {"no_header": True}
    return {"binary": bool(rest) and not _is_text(rest)}


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. A CR within a key is text, unless the lines end in CR."""
    number, key, cr_ends_lines = 0, "", False
    for line in chain(lines, "\n"):
        if line.endswith("\r") and not (cr_ends_lines or _BLANKS.search(line)):
            key += line
            continue
        number, cr_ends_lines = number + 1, cr_ends_lines or line.endswith("\r")
        if line := (line if cr_ends_lines else key + line).rstrip(" \t\r\n"):
            yield number, line
        key = ""


def _sample_rows(start: bytes, encoding: str) -> list[list[str]]:
    """The fields of each line among a file's first bytes, whether or not they are text."""
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = start.decode("utf-16" if is_wide else encoding, "replace").removeprefix("\ufeff")
    return [_split(line) for line in re.split("[\r\n]", text) if line.strip(" \t")]


def _is_text(rows: list[list[str]]) -> bool:
    """Whether most of what follows the keys is numerals, which raw float32 values never are."""
    values = [value for row in rows for value in row[1:]]
    return 2 * sum(bool(_NUMERAL.fullmatch(value)) for value in values) > len(values)


def _split(line: str) -> list[str]:
    return _BLANKS.split(line.strip(" \t"))


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _are_usual(values: bytearray) -> bool:
    """Values that are read out of step get their exponents from noise."""
    return not values[3::4].translate(None, _USUAL_TOP_BYTES)
