"""The lines of a concordance, and how they line up on a terminal or a page."""

import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from mpsg_gensim._corpus.printable import fitted, width_of
from mpsg_gensim._results.pages import as_html, as_text
from mpsg_gensim._results.results import Results

_JUDGED_LINES = 200
_NOTE_WIDTH = 24
_SPACES = re.compile(r"\s+")


class Line(NamedTuple):
    """One use in a concordance. The fields of its document follow these, as further attributes.

    The other columns are those of `Annotation`. For a phrase, `label`, `sense` and `word` are those
    of its words, with spaces between, and `probability` is the product of theirs.

    Attributes:
        left: About 150 characters of its passage before it, exactly as they are written.
        right: As much after it.
        source: The name of its file, if any.
        line: Its line in that file, or its record's, from 1.
    """

    left: str
    text: str
    right: str
    label: str
    sense: str
    probability: float
    word: Any
    source: str | None
    line: int | None
    id: Any
    start: int
    end: int


class Concordance(Results[Line]):
    """`Results` that show their `Line`s with the uses one below another."""

    def __str__(self) -> str:
        return "\n".join(lined_up(self))

    def _repr_html_(self) -> str:
        # In a script that runs from right to left, what comes before a word is on its right.
        is_rtl = self and any(unicodedata.bidirectional(c) in ("R", "AL") for c in self[0].text)
        way, near, far = ("rtl", "left", "right") if is_rtl else ("ltr", "right", "left")
        cell = '<td><div align="{}">{}</div></td>'.format
        rows = "".join(
            f"<tr>{cell(near, as_html(line.left))}"
            + cell(far, f"<mark>{as_html(line.text)}</mark>{as_html(line.right)}")
            + "".join(cell(far, as_html(note)) for note in _notes(line))
            + "</tr>"
            for line in self
        )
        return f'<table dir="{way}" class="tex2jax_ignore mathjax_ignore">{rows}</table>'


def lined_up(lines: Iterable[Line]) -> Iterator[str]:
    """Rows as wide as the terminal. The first lines decide the layout, so it can stream."""
    head = list(islice(lines := iter(lines), _JUDGED_LINES))
    columns = shutil.get_terminal_size((160, 0)).columns - 1
    widths = [max(map(width_of, notes)) for notes in zip(*map(_notes, head), strict=True)]
    widths = [min(width + 1, _NOTE_WIDTH, columns // 5) for width in widths]
    while 2 * (sum(widths) + len(widths)) > columns:  # Most of the room is for the text.
        widths.pop()
    room = columns - sum(widths) - len(widths)
    before = max(room - max((width_of(line.text) + 2 for line in head), default=0), 0) // 2
    for line in chain(head, lines):
        left, rest = _shown(line.left), _shown(f"[{line.text}]{line.right}")
        notes = [
            fitted(note, width) if width_of(note) <= width else ".." + fitted(note, width - 2, True)
            for note, width in zip(_notes(line), widths, strict=False)
        ]
        yield " ".join(
            [fitted(left, before, True) + fitted(rest, room - before - 1) + " ", *notes]
        ).rstrip()


def _notes(line: Line) -> list[str]:
    """Its sense, its place and its fields, with what can best be spared last."""
    place = f"{os.path.basename(line.source)}:{line.line}" if line.source and line.line else line.id
    sense = "" if {*line.label.split()} == {"only"} else f"{line.label} {line.probability:.2f}"
    return list(map(_shown, [sense, place, *line[len(Line._fields) :]]))


def _shown(value: Any) -> str:
    return as_text(_SPACES.sub(" ", value) if isinstance(value, str) else value)
