"""The passages of a plain file: its lines or, if it is hard-wrapped, its paragraphs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice, pairwise
from typing import NamedTuple

from mpsg_gensim._corpus.text import BLOCK_BYTES, Span, read_runs, read_written_lines
from mpsg_gensim._io.kinds import Source

_LONGEST_PASSAGE = 1 << 16
_JUDGED_LINES, _FEWEST_LINES = 300, 20
_WIDTHS = range(40, 133)
_STOP_WITHIN = re.compile(r"\w[.!?] +\w")


class Stretch(NamedTuple):
    """Text as it stands in a file, the characters before it, and its first line's number."""

    text: str
    start: int
    line: int


def stretches(source: Source | Span, encoding: str, unwrap: bool) -> Iterator[Stretch]:
    """Yield each line, or each paragraph, without its ending. A very long one comes in parts."""
    lines = _lines(source, encoding)
    for text, start, line in _paragraphs(lines) if unwrap else lines:
        yield Stretch(text.rstrip("\r\n"), start, line)


def _lines(source: Source | Span, encoding: str) -> Iterator[Stretch]:
    end, number = 0, 1
    for line in read_written_lines(source, encoding, _LONGEST_PASSAGE):
        text = line.lstrip("\ufeff")  # Left by `cat`.
        end += len(line)
        yield Stretch(text, end - len(text), number)
        number += line.endswith(("\n", "\r"))


def _paragraphs(lines: Iterator[Stretch]) -> Iterator[Stretch]:
    text, start, first = "", 0, 0
    for line in lines:
        is_blank = not line.text.strip()
        if text and (is_blank or len(text) > _LONGEST_PASSAGE or line.start > start + len(text)):
            yield Stretch(text, start, first)
            text = ""
        if not is_blank:
            if not text:
                start, first = line.start, line.line
            text += line.text
    if text:
        yield Stretch(text, start, first)


def unwrapped_blocks(source: Source | Span, encoding: str) -> Iterator[tuple[int, bytes]]:
    """Like `read_blocks`, but only a blank line ends a line."""
    number = 1
    for run in read_runs(source, encoding, longest=_LONGEST_PASSAGE):
        lines = run.removesuffix("\n").split("\n")
        text = "".join(f"{line} " if line.strip() else "\n" for line in lines)
        yield number, text.encode("utf-8", "surrogatepass")
        number += run.count("\n")


def as_lines(texts: Iterable[tuple[str, int | None]]) -> Iterator[tuple[int, bytes]]:
    """Blocks with each numbered text as one line. Their number is the last's, which may be long."""
    block = ""
    for row, (text, line) in enumerate(texts, 1):
        block += text.replace("\n", " ") + "\n"
        number = line or row
        if len(block) >= BLOCK_BYTES:
            yield number, block.encode("utf-8", "surrogatepass")
            block = ""
    if block:
        yield number, block.encode("utf-8", "surrogatepass")


def seems_wrapped(source: Source, encoding: str) -> bool:
    """Tell whether a file begins with sentences that run on wherever a line is full."""
    with closing(read_written_lines(source, encoding, _LONGEST_PASSAGE)) as read:
        lines = [line.rstrip()[: _WIDTHS.stop] for line in islice(read, _JUDGED_LINES)]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after]
    if len(pairs) < _FEWEST_LINES:
        return False
    width = sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10]
    full = sum(
        len(line) + 1 + len((after.split() or [""])[0]) >= 0.9 * width and line[-1] not in ".!?"
        for line, after in pairs
    )
    stops = sum(bool(_STOP_WITHIN.search(line)) for line, _ in pairs)
    return width in _WIDTHS and full > 0.6 * len(pairs) and stops > 0.05 * len(pairs)
