"""One reader for each file layout. Text stays raw here: tokenising depends on the model."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from reprlib import repr as brief
from unicodedata import normalize

from mpsg_gensim._corpus.delimited import split_line
from mpsg_gensim._corpus.records import Column, MissingFieldError, Row
from mpsg_gensim._corpus.tables import labelled_rows
from mpsg_gensim._corpus.text import read_lines

LABELLED_COLUMNS = ("word", "sense", "left", "target", "right")
_COLUMNS = [Column((name,)) for name in LABELLED_COLUMNS]
WIC_POSITIONS = re.compile(r"(\d+)-(\d+)")
_SCWS_TARGET = re.compile(r"<b>.*?</b>")
_WIC_LABELS = {"t": True, "true": True, "f": False, "false": False}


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


def read_rows(path: Path, encoding: str) -> Iterator[Row]:
    """The lines of a published set, which has no header, without empty cells at their ends."""
    for number, line in read_lines(path, encoding):
        cells = [cell.strip() for cell in split_line(line, "\t")]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(cells, str(path), None, number)


def read_scws(path: Path, encoding: str) -> Iterator[Pair]:
    for index, row in enumerate(read_rows(path, encoding)):
        if index == 0 and row.values[0].strip("<>").lower() == "id":
            continue
        _expect(row, {8, 18}, "id, word, POS, word, POS, two contexts, the mean and ten ratings")
        uses = _marked_use(row, word=1, context=5), _marked_use(row, word=3, context=6)
        yield Pair(int(_number(row, 0, "the id")), *uses, _number(row, 7, "the rating"))


def read_wic(path: Path, encoding: str) -> Iterator[Pair]:
    for number, (row, gold) in enumerate(_rows_with_gold(path, encoding), start=1):
        _expect(row, {5}, "word, POS, two positions such as 2-0, and two sentences")
        word, _, positions, first, second = row.values
        if not (match := WIC_POSITIONS.fullmatch(positions)):
            raise row.error(f"the positions must look like 2-0, not {brief(positions)}")
        if (same := _WIC_LABELS.get(gold.values[0].lower())) is None:
            raise gold.error(f"the label must be T or F, not {brief(gold.values[0])}")
        one, other = _use_at(row, first, match[1]), _use_at(row, second, match[2])
        yield Pair(number, replace(one, word=word), replace(other, word=word), same)


def read_coarsewsd(path: Path, encoding: str) -> list[Use]:
    uses = []
    for row, gold in _rows_with_gold(path, encoding):
        _expect(row, {2}, "a position and a sentence")
        position, sentence = row.values
        uses.append(_use_at(row, sentence, position, normalize("NFC", gold.values[0])))
    # The folder is named for the word, unless the files have been moved out of it.
    targets = Counter(use.word.lower() for use in uses)
    word = path.absolute().parent.name
    if targets and word.lower() not in targets:
        [(word, _)] = targets.most_common(1)
    return [replace(use, word=word) for use in uses]


def read_labelled(path: Path, encoding: str) -> Iterator[Use]:
    for row in labelled_rows(path, _COLUMNS, encoding):
        word, sense, left, target, right = row.values
        for name, cell in ("word", word), ("sense", sense), ("target", target):
            if not cell:
                raise row.error(f"the {name} is missing from {brief(' '.join(row.values).strip())}")
        # A row that has lost a cell is told from one without a right context by its target.
        if not right and len(target.split()) > len(re.split("[ _-]", word)):
            raise row.error(f"the target is {brief(target)}; a cell seems to be missing")
        yield Use(normalize("NFC", word), left, right, normalize("NFC", sense))


def is_labelled(path: Path, encoding: str) -> bool:
    """Tell by the columns of the context, so that another misnamed one gets an error of its own."""
    try:
        return any(labelled_rows(path, _COLUMNS[2:], encoding))
    except MissingFieldError:
        return False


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
        _expect(label, {1}, "one label and no other fields")
    return zip(rows, labels, strict=True)


def _marked_use(row: Row, word: int, context: int) -> Use:
    sides = _SCWS_TARGET.split(row.values[context])
    if len(sides) != 2 or not row.values[word]:
        raise row.error(
            f"field {word + 1} must be a word, and field {context + 1} a context "
            "that marks it once as <b> word </b>"
        )
    return Use(row.values[word], *sides)


def _use_at(row: Row, sentence: str, position: str, label: str = "") -> Use:
    if not position.isdecimal():
        raise row.error(f"the position must be a whole number, not {brief(position)}")
    if (at := int(position)) >= len(tokens := sentence.split()):
        raise row.error(
            f"position {at} is outside a sentence of {len(tokens)} tokens; positions count from 0"
        )
    return Use(tokens[at], " ".join(tokens[:at]), " ".join(tokens[at + 1 :]), label)


def _expect(row: Row, lengths: Container[int], layout: str) -> None:
    if len(row.values) not in lengths:
        raise row.error(
            f"found {len(row.values)} field(s), but a row holds {layout}, separated by tabs"
        )


def _number(row: Row, column: int, meaning: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(row.values[column].replace(",", "."))):  # a decimal comma
            return value
    raise row.error(f"{meaning} must be a number, not {brief(row.values[column])}")
