"""One reader for each file layout. Text stays raw here: tokenising depends on the model."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from mpsg_gensim._corpus.text import read_lines
from mpsg_gensim.evaluation._rows import Row, brief, read_rows, read_table

LABELLED_COLUMNS = ("word", "sense", "left", "target", "right")
WIC_POSITIONS = re.compile(r"(\d+)-(\d+)")
_SCWS_TARGET = re.compile(r"<b>.*?</b>")
_WIC_LABELS = {"t": True, "true": True, "f": False, "false": False}
_LONGEST_LINE = 1 << 20
_TITLE_LINES = 10  # how far down a header is looked for


@dataclass(frozen=True)
class Use:
    """A word between its left and right context, with its gold sense if it has one."""

    word: str
    left: str
    right: str
    label: str = ""


@dataclass(frozen=True)
class Pair:
    """Two uses and people's judgement: a rating, or whether they mean the same."""

    id: int
    first: Use
    second: Use
    gold: float


@dataclass(frozen=True)
class Lines:
    """A text file that is read anew on each pass. A line of megabytes comes in pieces."""

    path: Path
    encoding: str

    def __iter__(self) -> Iterator[str]:
        return (line for _, line in read_lines(self.path, self.encoding, longest=_LONGEST_LINE))


def read_scws(path: Path, encoding: str) -> list[Pair]:
    pairs = []
    for index, row in enumerate(read_rows(path, encoding)):
        if index == 0 and row.fields[0].strip("<>").lower() == "id":
            continue
        row.expect({8, 18}, "id, word, POS, word, POS, two contexts, the mean and ten ratings")
        first, second = _marked_use(row, word=1, context=5), _marked_use(row, word=3, context=6)
        pairs.append(Pair(int(row.number(0, "the id")), first, second, row.number(7, "the rating")))
    return pairs


def read_wic(path: Path, encoding: str) -> list[Pair]:
    pairs = []
    for number, (row, gold) in enumerate(_rows_with_gold(path, encoding), start=1):
        row.expect({5}, "word, POS, two positions such as 2-0, and two sentences")
        word, _, positions, first, second = row.fields
        if not (match := WIC_POSITIONS.fullmatch(positions)):
            raise row.error(f"the positions must look like 2-0, not {brief(positions)}")
        same = _WIC_LABELS.get(gold.fields[0].lower())
        if same is None:
            raise gold.error(f"the label must be T or F, not {brief(gold.fields[0])}")
        left_use = _use_at(row, first, int(match[1]))
        right_use = _use_at(row, second, int(match[2]))
        pairs.append(
            Pair(number, replace(left_use, word=word), replace(right_use, word=word), same)
        )
    return pairs


def read_coarsewsd(path: Path, encoding: str) -> list[Use]:
    uses = []
    for row, gold in _rows_with_gold(path, encoding):
        row.expect({2}, "a position and a sentence")
        position, sentence = row.fields
        if not position.isdecimal():
            raise row.error(f"the position must be a whole number, not {brief(position)}")
        uses.append(
            replace(_use_at(row, sentence, int(position)), label=normalize("NFC", gold.fields[0]))
        )
    # The folder is named for the word, unless the files have been moved out of it.
    targets = Counter(use.word.lower() for use in uses)
    word = path.absolute().parent.name
    if targets and word.lower() not in targets:
        [(word, _)] = targets.most_common(1)
    return [replace(use, word=word) for use in uses]


def read_labelled(path: Path, encoding: str) -> list[Use]:
    found = find_labelled_header(path, encoding)
    if found is None:
        raise ValueError(
            f"{path}, line 1: expected a header that names the columns "
            f"{', '.join(LABELLED_COLUMNS)}, separated by tabs"
        )
    header, delimiter = found
    names = [name.lower() for name in header.fields]
    for name in LABELLED_COLUMNS:
        if names.count(name) != 1:
            raise header.error(f"the header must name the column {name!r} exactly once")
    # Files that were joined end to end repeat the header.
    rows = read_table(header, encoding, delimiter)
    return [_labelled_use(row, names) for row in rows if row.fields != header.fields]


def find_labelled_header(path: Path, encoding: str) -> tuple[Row, str] | None:
    """Return the header of a labelled file and its delimiter, or None if there is none."""
    for number, line in enumerate(islice(Lines(path, encoding), _TITLE_LINES), start=1):
        for delimiter in "\t,;":
            names = [name.strip().strip('"').strip() for name in line[:1000].split(delimiter)]
            # Four of the five, so that a misnamed column gets an error of its own.
            if len({name.lower() for name in names}.intersection(LABELLED_COLUMNS)) >= 4:
                while not names[-1]:
                    names.pop()
                return Row(path, number, names), delimiter
    return None


def find_file(folder: Path, name: str) -> Path | None:
    """Return the file of that name in `folder`, compressed or not."""
    candidates = (folder / f"{name}{suffix}" for suffix in ("", ".gz", ".bz2", ".xz"))
    return next((path for path in candidates if path.is_file()), None)


def partner(path: Path, role: str) -> Path:
    """Return the "data" file that goes with a gold file, or the "gold" file of a data file."""
    stem = re.sub(r"\.(gz|bz2|xz)$", "", path.name)
    name = re.sub(r"(.*)(data|gold)", rf"\g<1>{role}", stem)
    if name == stem:
        raise ValueError(
            f"{path}: cannot tell where its labels are. "
            "Name the two files SPLIT.data.txt and SPLIT.gold.txt"
        )
    if found := find_file(path.parent, name):
        return found
    raise FileNotFoundError(f"{path} needs its {role} file, {name}, in the same folder")


def _rows_with_gold(path: Path, encoding: str) -> Iterator[tuple[Row, Row]]:
    gold_path = partner(path, "gold")
    rows, labels = list(read_rows(path, encoding)), list(read_rows(gold_path, encoding))
    if len(rows) != len(labels):
        unmatched = max(rows, labels, key=len)[min(len(rows), len(labels))]
        raise unmatched.error(
            f"{path.name} has {len(rows)} rows and {gold_path.name} has {len(labels)}; "
            "they must match row for row"
        )
    for label in labels:
        label.expect({1}, "one label and no other fields")
    return zip(rows, labels, strict=True)


def _marked_use(row: Row, word: int, context: int) -> Use:
    sides = _SCWS_TARGET.split(row.fields[context])
    if len(sides) != 2 or not row.fields[word]:
        raise row.error(
            f"field {word + 1} must be a word, and field {context + 1} a context "
            "that marks it once as <b> word </b>"
        )
    return Use(row.fields[word], *sides)


def _use_at(row: Row, sentence: str, position: int) -> Use:
    tokens = sentence.split()
    if position >= len(tokens):
        raise row.error(
            f"position {position} is outside a sentence of {len(tokens)} tokens; "
            "positions count from 0"
        )
    return Use(tokens[position], " ".join(tokens[:position]), " ".join(tokens[position + 1 :]))


def _labelled_use(row: Row, names: list[str]) -> Use:
    cells = dict(zip(names, row.fields, strict=False))
    # An empty context at the end of a row leaves no trace, so a short row is told from one that
    # has lost a field by its target, which is never a run of text.
    shifted = "right" not in cells and len(cells.get("target", "").split()) > 1
    if len(row.fields) > len(names) or shifted:
        raise row.error(
            f"found {len(row.fields)} fields, but the header has {', '.join(names)}; "
            "put a field that holds the separator in quotation marks"
        )
    if len(row.fields) == 1:
        raise row.error(
            f"{brief(row.fields[0])} stands alone and is no row of the table; remove it"
        )
    for name in ("word", "sense", "target"):
        if not cells.get(name):
            raise row.error(f"the {name} is missing; the columns are {', '.join(names)}")
    word, label = (normalize("NFC", cells[name]) for name in ("word", "sense"))
    return Use(word, cells.get("left", ""), cells.get("right", ""), label)
