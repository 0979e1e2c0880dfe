"""The two sides of a comparison: what they are called, and how a field divides a text into them."""

import logging
import math
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress
from typing import Any

import numpy as np
from gensim.utils import grouper

from mpsg_gensim._results.pages import short_names
from mpsg_gensim._uses.blocks import Block
from mpsg_gensim.analysis._groups import date_order, read_date, value_text

logger = logging.getLogger(__name__)

SIDES = "first", "second"
_YEARS = re.compile(r"^(\d{4}) ?[-\u2013] ?(\d{4})$")
_LISTED_VALUES, _BLOCKS_AHEAD = 8, 32


def names_of_files(sides: Sequence[Collection[str]]) -> list[str]:
    """For each side, its one file or its folder, unless the other side has files there too."""
    short = short_names(file for files in sides for file in files)
    names = []
    for side, own, other in zip(SIDES, sides, reversed(sides), strict=True):
        name = posixpath.commonpath([short[file] for file in own] or [""])
        if not name or any(f"{short[file]}/".startswith(f"{name}/") for file in other):
            name = f"{side} ({len(own):,} files)" if len(own) > 1 else side
        names.append(name)
    return names


def for_each_side(name: str, values: Iterable[Any]) -> list[str]:
    """An argument that has a value for each side, as text."""
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    if not is_several or len(texts := list(map(value_text, values))) != 2 or not all(texts):
        raise ValueError(f"{name} must be two, one for each side, not {values!r}")
    return texts


class Division:
    """By two values or ranges of a field; or else by the only two that it has, as they come."""

    def __init__(self, field: str, values: Iterable[Any] | None) -> None:
        self._field, self._are_named = field, values is not None
        self.values = [] if values is None else for_each_side("values", values)
        self._orders: set[int | None] = set()  # Of day and month, as the dates so far prove.

    def divide(self, blocks: Iterable[Block]) -> Iterator[tuple[int, Block]]:
        """Each side's part of each block, with the number of the side."""
        seen, filled = set[str](), set[int]()
        for some in grouper(blocks, _BLOCKS_AHEAD):  # A later date may settle how to read 3/4/2020.
            values = [[value_text(p.fields[self._field]) for p in block.passages] for block in some]
            for value in (distinct := dict.fromkeys(chain(*values))):
                with suppress(ValueError):  # It matters only if a range needs that date.
                    self._orders.add(dating.proves if (dating := read_date(value)) else None)
            side_of = {value: self._side_of(value) if value else -1 for value in distinct}
            seen = set(sorted(seen.union(distinct))[: _LISTED_VALUES + 1])
            filled.update(side_of.values())
            for block, own in zip(some, values, strict=True):
                for side in 0, 1:
                    if any(is_own := [side_of[value] == side for value in own]):
                        passages = list(compress(block.passages, is_own))
                        yield side, Block(passages, block.ids[np.repeat(is_own, block.lengths)])
        if empty := {0, 1} - filled:
            wanted = repr(self.values[min(empty)]) if self._are_named else "a second value"
            found = ", ".join(sorted(seen - {""})) or "none"
            raise ValueError(f"no document has {wanted} as its {self._field}; some have: {found}")
        if "" in seen:
            logger.warning("documents that have no %s are on neither side", self._field)

    def _side_of(self, value: str) -> int:
        """0, 1, or -1 for neither."""
        sides = [side for side, named in enumerate(self.values) if self._holds(named, value)]
        if len(sides) > 1:
            raise ValueError(f"the {self._field} {value!r} is on both sides; keep them apart")
        if sides or self._are_named:
            return sides[0] if sides else -1
        if len(self.values) == len(SIDES):
            raise ValueError(
                f"{self._field} has more than two values ({', '.join(self.values)}, {value}); name "
                "two, or ranges such as ..1900 and 1901.., with --values or values="
            )
        self.values.append(value)
        return len(self.values) - 1

    def _holds(self, named: str, value: str) -> bool:
        """A year or month holds its dates, and a range its ends and what is between them."""
        if (is_same := named.casefold() == value.casefold()) or not self._are_named:
            return is_same
        low, is_range, high = map(str.strip, _YEARS.sub(r"\1..\2", named).partition(".."))
        texts = low, value, high if is_range else low
        with suppress(ValueError):
            return float(low or -math.inf) <= float(value) <= float(texts[2] or math.inf)
        start, dating, end = datings = list(map(read_date, texts))
        unread = [text for text, read in zip(texts, datings, strict=True) if text and not read]
        if unread and is_range:
            raise ValueError(f"{unread[0]!r} is no number or date, which the range {named} needs")
        if unread or not dating:
            return False
        readings = [
            (not start or start.spans[order].first <= span.first)
            and (not end or span.last <= end.spans[order].last)
            for order, span in enumerate(dating.spans)
        ]
        if all(readings) or not any(readings):
            return readings[0]
        ambiguous = next(
            t for t, d in zip(texts, datings, strict=True) if d and len({*d.spans}) > 1
        )
        return readings[date_order(ambiguous, self._orders)]
